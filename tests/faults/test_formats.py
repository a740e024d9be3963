"""Whatever becomes of a file that we read, it gives a value or a message, and never a crash."""

import copy
import json
import os
from contextlib import closing, suppress
from pathlib import Path

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from pytest_reflexion import settings as gate_settings
from pytest_reflexion import waivers
from pytest_reflexion.agents.dialects import Call
from pytest_reflexion.analyst import shards
from pytest_reflexion.change import configs
from pytest_reflexion.change.change import Change
from pytest_reflexion.collect.settings import tools
from pytest_reflexion.errors import UserError
from pytest_reflexion.memory import exchange, patch, team
from pytest_reflexion.memory.store import Store
from pytest_reflexion.repair import edits, patches
from pytest_reflexion.report import markdown
from pytest_reflexion.task import claims, reading
from pytest_reflexion.verdict import LastRun
from tests.run.helpers import break_add, change_in

TESTS = Path(__file__).parent.parent
quick = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
HOSTILE = ["", "../../x", "/etc/x", "C:\\x", ".git/config", "\0", "\ud800", "*", "x" * 300, "("]
ODD = [None, True, -1, 10**30, 0.5, float("nan"), [], [[]], [1], {}, {"a": {}}, *HOSTILE]
DEEP = b"[" * 200_000


def places(value, above=()):
    yield above
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*above, key))


@st.composite
def damaged(draw, sample):
    """The sample as JSON, with one value replaced or left out, or with its bytes cut."""
    if draw(st.integers(0, 9)) == 9:
        content = json.dumps(sample).encode()
        cut = content[: draw(st.integers(0, len(content)))] + draw(st.binary(max_size=3))
        return draw(st.sampled_from([cut, DEEP]))
    holder = whole = [copy.deepcopy(sample)]
    *path, last = draw(st.sampled_from(list(places(sample, (0,)))))
    for key in path:
        holder = holder[key]
    holder[last] = draw(st.sampled_from(ODD))
    if path and draw(st.integers(0, 9)) == 9:
        del holder[last]
    return json.dumps(whole[0]).encode()


def sample(name):
    return json.loads((TESTS / name).read_bytes())


@quick
@given(damaged(sample("waiver_format_1.json")))
def test_a_waiver(empty, content):
    empty.write({f"{waivers.FOLDER}/a.json": content})
    try:
        (waiver,) = waivers.load(empty.root)
    except UserError as error:
        assert "a.json" in str(error)
    else:
        assert waiver.reason.strip() in str(waiver)


def test_a_shared_fix_writes_only_inside_the_repository(project, tmp_path):
    project.edit("calc/core.py", "(page - 1) * size", "page * size")
    tree, root = change_in(project).after, project.root.resolve()

    @quick
    @given(damaged(sample("memory/format_1/fix.json")))
    def check(content):
        project.write({f"{team.FOLDER}/a.json": content})
        with closing(Store(None)) as store:
            notes = team.take_in(store, root)
            assert all("a.json was skipped" in note for note in notes)
            for entry in store.entries(valuable_only=False):
                written = [team.share(store, root, None, [entry])]
                written += exchange.export(store, root / "out")
                assert all(path.resolve().is_relative_to(root) for path in written)
                for path in written:
                    path.unlink()
            for fix in store.fixes_starting(""):
                with suppress(UserError):
                    files = patch.plan(fix.cure, tree)
                    assert all((root / name).resolve().is_relative_to(root) for name in files)
                    assert not any(name.startswith(".git/") for name in files)

    check()


RECORD = {"error": "KeyError: 'id'", "solution": "Send the id", "date": "2026-01-02", "tests": []}


@quick
@given(damaged(RECORD))
def test_a_bad_line_of_an_import_costs_no_other(empty, line):
    empty.write({"in.jsonl": b'{"error": "first"}\n' + line + b'\n\n{"error": "last"}'})
    with closing(Store(None)) as store:
        exchange.import_files(store, [empty.root / "in.jsonl"])
        assert {"first", "last"} <= {e.message for e in store.entries(valuable_only=False)}


STOP = {"session_id": "a", "cwd": ".", "workspace_roots": ["."], "hook_event_name": "Stop"}


@quick
@given(damaged(STOP | {"last_assistant_message": "Done", "stop_hook_active": False}))
def test_hook_input(content):
    with suppress(UserError):
        call = Call.parse(content)
        assert call.event in ("start", "message", "stop", "other")
        assert isinstance(call.message, str | None)


def test_a_bundle_with_a_failure_never_loads_as_complete(project):
    break_add(project)

    @quick
    @given(damaged(project.gate().bundle))
    def check(content):
        project.write({".reflexion/evidence.json": content})
        with suppress(UserError):
            last = LastRun.load(project.root)
            assert not last.complete
            assert "BLOCKED" in markdown.render(last.content)

    check()


def test_a_part_names_no_path_outside_the_repository(project, tmp_path):
    break_add(project)
    file, root = tmp_path / "part.json", project.root.resolve()
    project.pytest(f"--reflexion-shard={file}")
    change = change_in(project)

    @quick
    @given(damaged(json.loads(file.read_bytes())))
    def check(content):
        file.write_bytes(content)
        with suppress(UserError):
            run, _ = shards.unite({file: shards.read(file)}, change, None)
            named = [*run.paths, *run.import_path, *run.modules.values()]
            assert all(Path(os.path.normpath(path)).is_relative_to(root) for path in named)
            assert run.junit is None
            assert 0 <= run.seconds < 10**9

    check()


KEYS = {
    "reflexion": gate_settings.KEYS,
    "pytest": ["ini_options", "ini_options.addopts", "ini_options.filterwarnings", "testpaths"],
    "coverage": ["run", "run.omit", "report.fail_under", "report.exclude_also"],
    "ruff": ["extend", "exclude", "lint", "lint.per-file-ignores", "lint.per-file-ignores.a"],
    "mypy": ["overrides", "files", "exclude", "strict", "disable_error_code"],
}
VALUES = ["1", "true", "'('", '"\'"', "''", "[]", "[1]", "[[1]]", "[{module=1}]", "{a=1}", "nan"]
VALUES += ["'pyproject.toml'", "'--cov-fail-under=1.2.3'", "[" * 5000 + "]" * 5000]


def test_settings(project, tmp_path):
    project.append("pyproject.toml", "[tool.mypy]\nstrict = true\n[tool.ruff]\n[tool.coverage]\n")
    clean = change_in(project.begin())

    @quick
    @given(
        st.sampled_from([(tool, key) for tool, keys in KEYS.items() for key in keys]),
        st.sampled_from(VALUES),
    )
    def check(setting, value):
        text = f"[tool.{setting[0]}]\n{setting[1]} = {value}\n"
        after = patches.applied(clean.after, {"pyproject.toml": text.encode()})
        try:
            change = Change(clean.base, clean.before, after, "")
            gate_settings.parse(configs.nearest(after, "reflexion", "").values, "pyproject.toml")
            assert all(edit.path == "pyproject.toml" for edit in tools.compare(change, tmp_path))
        except UserError as error:
            assert "pyproject.toml" in str(error)

    check()


WORDS = ["All ", "tests ", "pass", "100", "% coverage", "1.", " failed", "\n", "|", "-", "`", "```"]


@quick
@given(st.lists(st.sampled_from([*WORDS, "テスト", "成功", "。", "٣", "²"]) | st.text(max_size=2)))
def test_a_message_is_quoted_and_never_invented(words):
    facts = claims.Facts(counts={"passed": 2, "failed": 1}, coverage=[50], blocking=["test-failed"])
    for flag in claims.check(reading.Reading("".join(words)), facts):
        assert flag.words and flag.truth


REPLY = ["calc/core.py\n", "../x.py\n", "tests/test_core.py\n", "```python\n", "```\n"]
REPLY += ["<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n", "def add(a, b):\n"]
REPLY += ["    return a + b\n", "    return 1\n", "class A:\n", "import os\n", "(\n", "\0"]


def test_a_models_reply_edits_only_the_source(project):
    change = change_in(project)

    @quick
    @given(st.lists(st.sampled_from(REPLY), max_size=12))
    @example([REPLY[n] for n in (0, 3, 8, 10, 4)])
    def check(lines):
        with suppress(edits.Unusable):
            assert {*edits.apply("".join(lines), {}, change, ["calc/core.py"])} == {"calc/core.py"}

    check()
