"""No planted secret is found in anything that we write or print."""

from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_reflexion.redact import (
    MASK,
    include_env_files,
    known_secrets,
    may_hold_secret,
    redact,
    redact_all,
)
from tests.memory.bench import BAD, CORE, GOOD

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)
# Put together here, so that no scanner takes this file for a leak.
BODY = "Zq7Lm2Xw9Rt4Vb8Nc3Kd"
SHAPED = ["ghp" + f"_{BODY}", "sk" + f"-{BODY}", "AKIA" + BODY[:16].upper()]
PEM = "-----{} PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    "text",
    [
        *SHAPED[:2],
        f"eyJ{BODY}.{BODY}.{BODY}",
        f"{PEM.format('BEGIN')}\n{BODY}\n{PEM.format('END')}",
        f"postgres://app:{BODY}@db/shop",
        f"redis://:{BODY}@cache",
        f"Authorization: Bearer {BODY}",
        f"API_KEY = '{BODY}'",
        f"password: str = '{BODY}'",
        f"password     = '{BODY}'",
        f"api_key = (\n    '{BODY}'\n)",
        f"api_key = (\n    'ab12'\n    '{BODY}'\n)",
        f"api_key = (\n    r'{BODY}'  # staging\n)",
        f"api_key = (\n    '{BODY}',\n)",
        f"os.getenv(\n    'SHOP_TOKEN',\n    '{BODY}',\n)",
        f'{{"client_secret": "{BODY}"}}',
        f"https://shop.test/?token={BODY}&page=2",
        f"password: {BODY}",
        f'monkeypatch.setenv("SHOP_TOKEN", "{BODY}")',
        f'os.environ.get("SECRET_KEY", "{BODY}")',
    ],
)
def test_a_secret_is_known_by_its_shape_or_label(text):
    assert BODY not in redact(text, ())
    assert redact(text, ()).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "token = next_token",
        "token=tokens[0]",
        "password = getpass()",
        'url = f"postgres://{user}:{password}@db"',
        'fields = ("token", "expires_at")',
        "def check(secret: str, api_key: bytes) -> None:",
        "KeyError: 'password'",
        "token == ('NAME')",
        "token = (\n    'left',\n    'right',\n)",
        "import postgres, production",
    ],
)
def test_ordinary_code_stays(text):
    variables = {
        "DB": "postgres://postgres:postgres@db",
        "STAGE": "production",
        "USE_AUTH": "false",
    }
    assert redact(text, known_secrets(variables)) == text


@quick
@given(
    value=st.text("GHJKxyz789\\'\"/ é\n%+", min_size=4, max_size=40).map("Q7{}7Q".format),
    spell=st.sampled_from([str, repr, quote, lambda value: quote(value, safe="")]),
    around=st.tuples(st.text(max_size=20), st.text(max_size=20)),
)
def test_a_value_from_the_environment_goes_however_it_is_quoted(value, spell, around):
    secrets, text = known_secrets({"SHOP_TOKEN": value}), spell(value).join(around)
    redacted = redact(text, secrets)
    assert "Q7" not in redacted or "Q7" in "".join(around)
    assert redacted.count("\n") == text.count("\n")
    assert may_hold_secret(text, secrets)


@quick
@given(head=st.integers(4, 15), tail=st.integers(4, 15))
def test_the_stumps_of_a_shortened_value_go(head, tail):
    text = f"assert 'id:{BODY[:head]}...{BODY[-tail:]}/x' == ''"
    assert redact(text, (BODY,)) == f"assert 'id:{MASK}...{MASK}/x' == ''"


@quick
@given(
    st.lists(st.sampled_from([*SHAPED, BODY, "token", "=", "'", " ", "://a:", "@", "\n", "..."]))
)
def test_redacting_again_changes_nothing(parts):
    once = redact("".join(parts), (BODY,))
    assert redact(once, (BODY,)) == once


def test_the_password_of_a_url_goes_on_its_own_too():
    secrets = known_secrets({"CI_DATABASE": f"postgres://app:{BODY}%21@db/shop"})
    assert redact(f"refused: app, {BODY}!", secrets) == f"refused: app, {MASK}"


@pytest.mark.parametrize(
    "line", ["PW={}", "export PW = '{}'", "PW={}  # rotated in May", 'A=1\r\nPW="{}"\r\n']
)
def test_a_value_in_an_env_file_is_a_secret(tmp_path, line):
    (tmp_path / ".env.local").write_bytes(line.format(BODY).encode("utf-8-sig"))
    include_env_files(tmp_path)
    assert redact(f"denied for {BODY}.") == f"denied for {MASK}."


def test_data_is_redacted_by_key_and_by_value():
    data = {"password": "two words", "list": [{BODY: BODY}], "number": 1}
    assert redact_all(data, (BODY,)) == {"password": MASK, "list": [{MASK: MASK}], "number": 1}


def test_planted_secrets_are_in_nothing_that_we_write_or_print(project, bench, monkeypatch):
    kinds = ["named", "unnamed", "dotenv", "in_url", "label", "at_run_time", "noted", "imported"]
    planted = {kind: f"{BODY[n:]}{n}x{n}" for n, kind in enumerate(kinds)}
    monkeypatch.setenv("SHOP_TOKEN", planted["named"])
    monkeypatch.setenv("SHOP_ACCOUNT", planted["unnamed"])
    monkeypatch.setenv("SHOP_DB", f"postgres://app:{planted['in_url']}@db/shop")
    project.begin({".gitignore": "__pycache__/\n.env\n"})
    test = f"""
        import os
        import warnings
        from pathlib import Path
        from urllib.parse import urlsplit

        import pytest

        from calc.core import offset

        SEEN = [os.environ["SHOP_TOKEN"], os.environ["SHOP_ACCOUNT"]]
        SEEN += [Path(".env").read_text().partition("=")[2].strip()]
        SEEN += [urlsplit(os.environ["SHOP_DB"]).password, "{SHAPED[0]}", "{SHAPED[2]}"]


        @pytest.mark.parametrize("account", SEEN[:2])
        def test_leaks(account, monkeypatch):
            monkeypatch.setenv("SESSION_TOKEN", "{planted["at_run_time"]}")
            warnings.warn(f"using {{SEEN}}")
            assert offset(3, 10) == 20, " ".join([*SEEN, os.environ["SESSION_TOKEN"]])


        def test_compares():
            assert (SEEN[0] + SEEN[1]) * (offset(3, 10) - 20) == ""


        def test_skips():
            pytest.skip(f"no access for {{SEEN}}")
    """
    project.write({".env": f"MAIL_PASSWORD={planted['dotenv']}\n", "tests/test_leaks.py": test})
    mended = f'{GOOD} + len(dict(api_key="{planted["label"]}")) - 1'
    bench.json("memory", "personal", "on")
    outputs, line = [], GOOD
    for next_line in (BAD, f'{BAD} + 0 * len("{SHAPED[1]}")', BAD, mended, BAD):
        project.edit(CORE, line, line := next_line)
        run = project.gate()
        outputs.append(run.output[run.output.index("= reflexion: ") :])
        if line != mended:
            assert run.bundle["failures"]
        outputs += [content.decode("latin-1") for content in bench.written().values()]
    (name,) = bench.fixes()
    assert f"reflexion memory show {name}" in run.hints("known-fix")[0]
    assert "a secret was removed" in bench.refusal("apply", name)
    assert list(project.root.glob(".reflexion/escalations/*"))

    bench.json("note", name, "--solution", f"Use password={planted['noted']}, {planted['dotenv']}")
    bench.take_in({"error": planted["named"], "solution": "x", "api_key": planted["imported"]})
    for args in (["share", "--all"], ["export", "../home/out"], ["show", name], ["list", "--all"]):
        outputs.append(str(bench.json("memory", *args)))
    files = [*bench.written(), *project.root.parent.glob("home/**/*")]
    outputs += [path.read_bytes().decode("latin-1") for path in files if path.is_file()]
    everything = "\n".join(outputs).lower()  # the search index holds words in lower case
    assert [s for s in (*planted.values(), *SHAPED) if s.lower() in everything] == []
    assert BODY[-8:].lower() not in everything  # nor the stump of one


def test_each_line_of_a_secret_is_one():
    secrets = known_secrets({"SIGNING_SECRET": "Aq81one7Xk\nBz72two9Pw\nexample"})
    assert redact("Aq81one7Xk Bz72two9Pw example", secrets) == f"{MASK} {MASK} example"
