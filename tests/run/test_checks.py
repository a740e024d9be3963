"""ruff, mypy and named commands. Variations call a collector directly, which is far quicker."""

import sys

import pytest

from pytest_reflexion.collect import commands, lint, types
from tests.run.helpers import change_in, configure, place, said

WRONG_TYPE = "def name() -> str:\n    return 1\n"
RUFF = {"ruff.toml": "lint.select = ['F']\n"}


def found(check):
    return [(finding.path, finding.line, finding.code) for finding in check.findings]


def run_ruff(project, timeout=120):
    return lint.check(change_in(project), timeout)


@pytest.fixture
def run_mypy(mypy_seed, monkeypatch, tmp_path):
    monkeypatch.setenv("MYPY_CACHE_DIR", str(mypy_seed["MYPY_CACHE_DIR"]))
    return lambda project, timeout=120: types.check(change_in(project), timeout, tmp_path / "work")


@pytest.fixture
def fake_mypy(monkeypatch, tmp_path):
    def install(code):
        (tmp_path / "fakes").mkdir()
        (tmp_path / "fakes/mypy.py").write_text(f"import sys, time\n{code}\n")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "fakes"))

    return install


def test_new_findings_block_and_old_ones_do_not(project, mypy_seed):
    project.edit("pyproject.toml", "types = false", "[tool.mypy]\n[tool.ruff.lint]\nselect = ['F']")
    project.begin({"calc/names.py": f"import os\n{WRONG_TYPE}"})
    project.write({"calc/names.py": f"import sys\nSIZE: int = ''\nimport os\n{WRONG_TYPE}"})
    run = project.gate(env=mypy_seed)
    run.assert_blocked("new-lint", "new-type-error")
    assert [place(flag) for flag in run.blocking] == [("calc/names.py", 1), ("calc/names.py", 2)]
    assert "lint 1 new finding (1 old finding) types 1 new finding (1 old finding)" in said(run)


def test_checkers_can_be_switched_off(project):
    configure(project, "lint = false").write({"calc/bad.py": f"{WRONG_TYPE}missing\n"})
    run = project.gate()
    run.assert_complete()
    assert "lint off types off" in said(run)


class TestRuff:
    def test_without_settings_only_bugs_count(self, project):
        project.write({"calc/a.py": "import os\nmissing\n", "calc/b.py": "x = = 1\n"})
        check = run_ruff(project)
        assert {(path, line) for path, line, _ in found(check)} == {
            ("calc/a.py", 2),
            ("calc/b.py", 1),
        }
        assert not check.configured

    def test_each_file_has_its_nearest_settings(self, project):
        project.begin(
            {"api/ruff.toml": "lint.select = ['T20']", "web/ruff.toml": RUFF["ruff.toml"]}
        )
        project.write({f"{name}/x.py": "import os\nprint()\n" for name in ("api", "web", "calc")})
        assert found(run_ruff(project)) == [("api/x.py", 2, "T201"), ("web/x.py", 1, "F401")]

    def test_a_finding_that_moved_is_old_and_its_copy_is_new(self, project):
        code = "def f():\n    unused = 1\n"
        project.begin(RUFF | {"calc/a.py": code}).git("mv", "calc/a.py", "calc/größe.py")
        assert (run_ruff(project).status, run_ruff(project).old_findings) == ("ok", 1)
        project.append("calc/größe.py", code.replace("f()", "g()"))
        assert found(run_ruff(project)) == [("calc/größe.py", 6, "F841")]

    def test_excluded_files_are_left_alone_and_none_is_fixed(self, project):
        project.begin({"ruff.toml": "fix-only = true\nexclude = ['gen']\nlint.select = ['F']"})
        project.write({"gen/x.py": "import os\n", "calc/x.py": "import os\n"})
        assert found(run_ruff(project)) == [("calc/x.py", 1, "F401")]
        assert project.read("calc/x.py") == "import os\n"

    def test_settings_that_it_refuses_are_no_answer(self, project):
        project.write({"ruff.toml": "lint.select = ['NOPE']", "calc/x.py": ""})
        check = run_ruff(project)
        assert (check.status, check.configured) == ("no-answer", True)
        assert "NOPE" in check.detail

    def test_missing(self, project, monkeypatch):
        monkeypatch.setitem(sys.modules, "ruff.__main__", None)
        project.write(RUFF | {"calc/x.py": ""})
        assert run_ruff(project).detail == "ruff: it is not installed in this environment"


class TestMypy:
    def test_without_settings_annotated_files_are_checked_leniently(self, project, run_mypy):
        project.write({"calc/a.py": f"import unknown\n{WRONG_TYPE}", "calc/b.py": "1 + ''\n"})
        assert found(run_mypy(project)) == [("calc/a.py", 3, "return-value")]

    def test_not_where_the_project_uses_another_checker(self, project, run_mypy):
        project.write({"calc/a.py": WRONG_TYPE, "pyrightconfig.json": "{}"})
        assert run_mypy(project).detail == "nothing to check"

    def test_a_monorepo_member_has_its_callers_checked(self, project, run_mypy):
        project.begin(
            {
                "api/mypy.ini": "[mypy]\n",
                "api/src/api/__init__.py": "from api.names import name\nname()\n",
                "api/src/api/names.py": "def name() -> str:\n    return ''\n",
            }
        )
        project.edit("api/src/api/names.py", "name()", "name(n: int)")
        assert found(run_mypy(project)) == [("api/src/api/__init__.py", 2, "call-arg")]

    @pytest.mark.parametrize(
        ("code", "detail"),
        [
            ("print('rubbish')", "rubbish"),
            ("print('[1]'); sys.exit(1)", "[1]"),
            (
                "import json; print(json.dumps(dict(file=None, line=1, severity='error', "
                "message=None, code=None))); sys.exit(1)",
                "null",
            ),
            ("sys.exit(2)", "it exited with 2"),
            ("raise MemoryError", "MemoryError"),
        ],
        ids=["rubbish", "other JSON", "no file", "silence", "crash"],
    )
    def test_no_answer(self, project, fake_mypy, tmp_path, code, detail):
        fake_mypy(code)
        project.write({"mypy.ini": "[mypy]\n", "calc/a.py": WRONG_TYPE})
        check = types.check(change_in(project), 120, tmp_path)
        assert check.status == "no-answer"
        assert detail in check.detail
        assert "Traceback" not in check.detail

    @pytest.mark.parametrize(("table", "severity"), [("[tool.mypy]", "block"), ("", "warn")])
    def test_a_hang_blocks_only_if_configured(self, project, fake_mypy, table, severity):
        fake_mypy("time.sleep(600)")
        project.edit("pyproject.toml", "types = false", f"lint = false\ntimeout = 0.5\n{table}")
        project.begin().write({"calc/a.py": WRONG_TYPE})
        run = project.gate()
        assert run.flag("no-answer")["severity"] == severity
        assert run.status == (severity == "block")
        assert "mypy: still running after 0.5 s, so it was stopped" in said(run)


class TestCommands:
    def test_they_are_judged_by_status_and_what_they_build_is_not_stale(self, project):
        table = """
            [tool.reflexion.commands]
            build = "mkdir build && cp -r calc build && echo wheel > build/calc.whl"
            docs = "echo broken link; exit 3"
        """
        run = configure(project, table).gate()
        run.assert_blocked("command-failed")
        assert "build ok docs failed" in said(run)
        assert "exited with 3: broken link" in said(run)
        assert "reflexion: BLOCKED" in project.cli("verify").output

    def test_python_is_the_one_that_runs_the_tests(self, tmp_path, monkeypatch):
        monkeypatch.setenv("PATH", "")
        assert commands.check("a", "python -c 'import pytest'", tmp_path, 120).status == "ok"

    def test_a_hang_is_no_answer(self, tmp_path):
        check = commands.check("build", "sleep 600", tmp_path, 0.1)
        assert check.status == "no-answer"
        assert check.detail == "build: still running after 0.1 s, so it was stopped"

    def test_a_daemon_that_it_leaves_is_not_waited_for(self, tmp_path):
        assert commands.check("build", "sleep 600 & true", tmp_path, 20).status == "ok"
