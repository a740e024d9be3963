"""Files as people save them give what clean ones give."""

import codecs
import json

import pytest

from tests.project import CALC, Project
from tests.run.helpers import break_add, change_in
from tests.setups.story import tell

RUFF = {"ruff.toml": "lint.select = ['F', 'E9']\n"}
SOURCES = ["calc/core.py", "tests/test_core.py"]


def crlf(content):
    return content.replace(b"\n", b"\r\n")


def with_bom(content):
    return codecs.BOM_UTF8 + content


def declaring(encoding, word):
    return lambda content: f"# coding: {encoding}\nWORD = '{word}'\n".encode(encoding) + content


def resave(project, names, form):
    project.write({name: form((project.root / name).read_bytes()) for name in names})


@pytest.mark.parametrize(
    "form",
    [crlf, with_bom, declaring("latin-1", "größe"), declaring("shift_jis", "表計算")],
    ids=["crlf", "bom", "latin-1", "shift-jis"],
)
def test_sources(project, form):
    resave(project, SOURCES, form)
    tell(project.begin(RUFF), project.gate)
    assert project.cli("apply", "test_offset").status == 0
    applied = project.gate()
    applied.assert_complete()
    assert applied.warnings == []


def test_a_finding_in_a_declared_encoding_is_found_at_its_line(project):
    project.begin(RUFF).write({"calc/new.py": declaring("latin-1", "größe")(b"import os\n")})
    flag = project.gate().flag("new-lint")
    assert (flag["path"], flag["line"], "F401" in flag["message"]) == ("calc/new.py", 3, True)


def test_a_new_test_in_a_declared_encoding_cannot_be_weakened(project):
    project.append("calc/core.py", "def shout(word):\n    return word.lower()\n")
    test = (
        "# coding: latin-1\nfrom calc.core import shout\ndef test_shout():\n"
        "    assert len('é') == 1\n    assert shout('a') == 'A'\n"
    )
    project.write({"tests/test_shout.py": test.encode("latin-1")})
    project.gate().assert_blocked("test-failed")
    project.edit("tests/test_shout.py", " == 'A'", "")
    project.gate().assert_blocked("failure-silenced")


def test_new_line_endings_alone_change_no_statement(project):
    resave(project, SOURCES, crlf)
    run = project.gate()
    run.assert_complete()
    assert (run.bundle["coverage"]["changed_covered"], run.bundle["tests"]["replayed"]) == (0, 0)


def test_spaces_and_other_scripts_in_paths(tmp_path, monkeypatch):
    project, test = Project(tmp_path / "мой проект (1) 100%"), "tests/ある 試験/test_größe.py"
    (tmp_path / "temp 一時").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp 一時"))
    project.begin({test if name.startswith("tests") else name: text for name, text in CALC.items()})
    tell(project, project.gate, promise=(test, "== 20", "== 30"))


@pytest.mark.parametrize("form", [crlf, with_bom], ids=["crlf", "bom"])
def test_settings(project, form):
    project.append("pyproject.toml", "min_coverage = 95\n")
    clean = change_in(project).configs("reflexion")[1]
    resave(project, ["pyproject.toml"], form)
    assert change_in(project).configs("reflexion")[1] == clean
    assert clean.values["min_coverage"] == 95


def as_utf16(content):
    return content.decode().encode("utf-16")


def test_settings_in_utf16_are_named_and_not_taken_for_none(project):
    project.write({"mypy.ini": as_utf16(b"[mypy]\nstrict = True\n"), "calc/new.py": ""})
    project.edit("pyproject.toml", "types = false", "")
    run = project.gate()
    assert run.status != 0
    assert "mypy.ini cannot be read: it is not UTF-8" in run.output


def test_a_waiver_and_hook_input(project):
    break_add(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    assert project.gate().rules == ["promise-broken"]
    project.cli("waive", "--all", "--reason", "Größe")
    (waiver,) = (project.root / ".reflexion-team/waivers").iterdir()
    clean = waiver.read_bytes()
    stop = {"cwd": str(project.root), "last_assistant_message": "Größe: all 7 tests pass."}
    stop = json.dumps(stop, indent=2, ensure_ascii=False).encode() + b"\n"
    for form in (crlf, with_bom, as_utf16):
        waiver.write_bytes(form(clean))
        assert "Reason: Größe" in project.cli("verify").output
        answer = json.loads(project.cli("hook", "claude", stdin=form(stop)).output)
        assert "but 2 passed" in answer["reason"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (with_bom(b"[mypy]\nstrict = True\n"), "it begins with a byte order mark"),
        (b"[mypy]\nstrict = True\nstrict = True\n", "option 'strict' in section 'mypy' already"),
    ],
)
def test_settings_that_mypy_would_pass_over(project, mypy_seed, settings, cause):
    project.edit("pyproject.toml", "types = false", "")
    project.begin({"mypy.ini": settings}).append("calc/core.py", "X = 1")
    run = project.gate(env=mypy_seed)
    run.assert_blocked("no-answer")
    assert f"mypy: it cannot read mypy.ini: {cause}" in run.output


def test_coverage_settings_in_latin_1(project):
    project.begin({".coveragerc": b"# caf\xe9\n[run]\n"}).gate().assert_complete()
