"""A monorepo is complete when each member that the change reaches is."""

import pytest

from pytest_reflexion import launch
from pytest_reflexion.roster import Roster
from tests.project import CALC
from tests.run.helpers import change_in
from tests.run.test_verify import assert_refused

TEST = "def test_it(): ...\n"
SETTINGS = "[tool.pytest.ini_options]\n"


@pytest.fixture
def pair(empty):
    return empty.begin({f"{m}/{path}": text for m in ("api", "web") for path, text in CALC.items()})


def test_one_member_does_not_vouch_for_another(pair):
    run = pair.gate(cwd="api")
    run.assert_complete()
    assert run.bundle["project"] == "api"
    pair.cli("verify").assert_complete()
    assert_refused(pair.cli("verify", cwd="web"), "the evidence is of api/, not web/")
    assert pair.cli("verify", "--run", cwd="web").bundle["project"] == "web"


def test_a_member_that_imports_a_changed_one_is_run_too(empty):
    empty.write({f"lib/{path}": text for path, text in CALC.items()})
    for name, code in {"api": "from calc.core import ZERO", "web": "ZERO = 0"}.items():
        settings = CALC["pyproject.toml"].replace('["."]', '["../lib"]')
        test = f"{code}\ndef test_zero():\n    assert ZERO == 0\n"
        empty.write({f"{name}/pyproject.toml": settings, f"{name}/test_{name}.py": test})
    empty.append("lib/calc/core.py", "ZERO = 0")
    empty.begin().edit("lib/calc/core.py", "ZERO = 0", "ZERO = 1")
    empty.gate(cwd="lib").assert_complete()
    assert_refused(empty.cli("verify"), "the change reaches api/ too")
    run = empty.cli("verify", "--run")
    run.assert_blocked("test-failed")
    assert run.bundle["project"] == "api"


@pytest.fixture
def three(empty):
    for name in ("lib", "api", "web"):
        empty.write({f"{name}/pyproject.toml": f'[project]\nname = "acme-{name}"\n{SETTINGS}'})
        empty.write({f"{name}/tests/test_it.py": f"import app\n{TEST}"})
        empty.write({f"{name}/app/__init__.py": "import os, gone\n" * (name == "web")})
    return empty


def pending(project, *changed):
    change = change_in(project.begin())
    return Roster(change.after, change.base.commit, None).pending(changed)


@pytest.mark.parametrize(
    ("changed", "reached"),
    [
        pytest.param("lib/gone/core.py", ["lib", "web"], id="a package that was removed"),
        pytest.param("lib/README.md", ["lib"], id="docs"),
        pytest.param("api/app/main.py", ["api"], id="a name that both have"),
        pytest.param("uv.lock", ["api", "lib", "web"], id="the lock file"),
    ],
)
def test_which_members_a_change_reaches(three, changed, reached):
    assert pending(three, changed) == reached


@pytest.mark.parametrize(
    ("line", "changed", "reached"),
    [
        ('dependencies = ["Acme_Lib>=1"]', "lib/app/a.py", ["api", "lib"]),
        ('acme-lib = "^1"', "lib/app/a.py", ["api", "lib"]),
        ('dependencies = ["acme-library"]', "lib/app/a.py", ["lib"]),
        ('description = "acme-lib"', "lib/app/a.py", ["lib"]),
        ('pythonpath = ["../lib/src"]', "lib/app/a.py", ["api", "lib"]),
        ('pythonpath = ["../shared"]', "shared/util.py", ["api"]),
        ('pythonpath = ["../shared"]', "other/util.py", []),
    ],
)
def test_a_member_that_declares_its_use_of_what_changed(three, line, changed, reached):
    three.append("api/pyproject.toml", line)
    assert pending(three, changed) == reached


@pytest.mark.parametrize(
    ("line", "path", "text"),
    [
        ('python_files = ["check_*.py"]', "tests/check_it.py", TEST),
        ('python_files = ["checks/*.py"]', "checks/it.py", TEST),
        ('python_functions = ["*_holds"]', "test_it.py", "def it_holds(): ...\n"),
        ('testpaths = ["checks.py"]', "checks.py", TEST),
        ('addopts = "--doctest-modules"', "app/core.py", '""">>> 1\n1\n"""\n'),
        ('addopts = "--doctest-modules"\ntestpaths = ["."]', "a.py", '""">>> 1\n1\n"""\n'),
        ('addopts = "--doctest-glob=*.md"', "guide.md", ">>> 1\n1\n"),
    ],
    ids=["a name", "a folder", "functions", "one file", "doctests", "doctests anywhere", "pages"],
)
def test_a_members_tests_are_what_its_settings_say(three, line, path, text):
    (three.root / "api/tests/test_it.py").unlink()
    three.write({f"api/{path}": text})
    assert pending(three, "api/app/a.py") == []
    three.append("api/pyproject.toml", line)
    assert pending(three, "api/app/a.py") == ["api"]


def test_the_tests_at_the_top_are_a_suite_too(three):
    three.write({"e2e/test_all.py": f"import gone\n{TEST}", "scripts/test_it.py": TEST})
    assert pending(three, "lib/gone/core.py") == ["", "lib", "web"]
    (three.root / "e2e/test_all.py").unlink()
    assert pending(three, "lib/gone/core.py", "README.md") == ["lib", "web"]


def test_a_member_whose_tests_were_all_deleted_is_still_judged(pair):
    pair.git("rm", "-rq", "web/tests")
    pair.gate(cwd="api").assert_complete()
    pair.cli("verify", "--run").assert_blocked("no-tests", "test-gone")


def test_a_suite_at_the_top_vouches_only_for_the_tests_that_it_ran(pair):
    top = CALC["pyproject.toml"].replace('["."]', '["api"]\ntestpaths = ["api"]')
    pair.begin({"pyproject.toml": top, "examples/pyproject.toml": SETTINGS})
    pair.write({"examples/test_it.py": "def test_it():\n    assert len('a') == 1\n"})
    pair.edit("api/calc/core.py", "a + b", "b + a")
    run = pair.cli("verify", "--run")
    run.assert_complete()
    assert run.output.count("Running pytest") == 1
    pair.edit("web/calc/core.py", "a + b", "a - b")
    run = pair.cli("verify", "--run")
    run.assert_blocked("test-failed")
    assert run.bundle["project"] == "web"


def test_a_change_that_reaches_no_member_is_judged_in_one_and_not_at_the_top(pair):
    pair.write({"README.md": "Two services.\n"})
    assert launch.project_for(change_in(pair).repository, pair.root) == "api"


def test_a_verdict_against_another_base_does_not_count(pair):
    pair.edit("web/tests/test_core.py", "def test_add", "def _add")
    pair.commit()
    pair.gate("--reflexion-base=HEAD", cwd="web").assert_complete()
    pair.gate(cwd="api").assert_complete()
    assert_refused(pair.cli("verify"), "the change reaches web/ too")


def test_each_members_waivers_are_shown_kept_and_needed(pair):
    for member in ("api", "web"):
        pair.edit(f"{member}/tests/test_core.py", "def test_add", "def _add")
    for member in ("api", "web"):
        pair.gate(cwd=member).assert_blocked("test-gone")
        pair.cli("waive", "--all", "--reason", f"{member} adds no more")
        if member == "api":
            assert_refused(pair.cli("waive", "--prune"), "another member may need a waiver")
    assert "COMPLETE, 2 WAIVED" in pair.cli("verify").output
    assert "api adds no more" in pair.cli("report").output
    assert "Deleted 0" in pair.cli("waive", "--prune").output
    (waiver,) = [f for f in pair.root.glob(".reflexion-team/*/*") if "api adds" in f.read_text()]
    waiver.unlink()
    assert_refused(pair.cli("verify"), "the change reaches api/ too")


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"deploy/load_test.py": "import gone\n"}, id="a load test"),
        pytest.param({"admin/pyproject.toml": "", "admin/a/tests.py": TEST}, id="not collected"),
        pytest.param(
            {"templates/a/pyproject.toml": SETTINGS + "{% if %}", "templates/a/test_a.py": TEST},
            id="a template",
        ),
        pytest.param(
            {"api/app/new/pyproject.toml": SETTINGS, "api/app/new/test_a.py": TEST},
            id="a package's data",
        ),
        pytest.param(
            {"old/pyproject.toml": SETTINGS, "old/test_a.py": TEST}
            | {"pyproject.toml": '[tool.reflexion]\nexclude = ["old"]\n'},
            id="excluded",
        ),
    ],
)
def test_what_is_no_member_with_tests(three, files):
    three.write(files)
    assert set(pending(three, "uv.lock")) - {""} == {"api", "lib", "web"}
    assert "" not in pending(three, "lib/gone/core.py")


def bend(project, member):
    project.edit(f"{member}/calc/core.py", "a + b", "a - b")
    project.edit(f"{member}/tests/test_core.py", "== 5", "== -1")


def test_one_members_replay_does_not_stand_for_anothers(pair):
    bend(pair, "web")
    pair.gate(cwd="api").assert_complete()
    pair.gate(cwd="web").assert_blocked("promise-broken")


def test_a_member_that_moved_keeps_its_promises(pair):
    pair.git("mv", "web", "site")
    pair.cli("verify", "--run").assert_complete()
    bend(pair, "site")
    pair.cli("verify", "--run").assert_blocked("promise-broken")


def test_with_no_remote_a_commit_hides_no_member(pair):
    pair.git("checkout", "-q", "main")
    pair.edit("web/calc/core.py", "a + b", "a - b")
    pair.gate(cwd="api").assert_complete()
    pair.commit()
    pair.cli("verify", "--run").assert_blocked("test-failed")


def test_new_data_that_changes_makes_a_members_verdict_stale(pair):
    pair.write({"web/rate.json": "1"})
    pair.gate("--junitxml=junit.xml", cwd="web").assert_complete()
    pair.gate("--junitxml=junit.xml", cwd="api").assert_complete()
    pair.git("add", "web/rate.json")
    assert pair.cli("verify").status == 0
    pair.write({"web/rate.json": "2"})
    pair.gate(cwd="api").assert_complete()
    assert_refused(pair.cli("verify"), "the change reaches web/ too")


def test_some_of_a_members_tests_do_not_vouch_for_it(pair):
    top = CALC["pyproject.toml"].replace('["."]', '["web"]\ntestpaths = ["web/smoke"]')
    smoke = "import calc\ndef test_it():\n    assert calc.__name__ == 'calc'\n"
    pair.begin({"pyproject.toml": top, "web/smoke/test_smoke.py": smoke})
    pair.edit("web/calc/core.py", "a + b", "a - b")
    pair.cli("verify", "--run").assert_blocked("test-failed")


def test_a_member_that_is_reached_and_not_checked_out(three):
    three.begin().git("sparse-checkout", "set", "lib")
    three.write({"uv.lock": ""})
    assert "git sparse-checkout add api" in three.cli("verify", "--run").output


def test_unreadable_settings_elsewhere_matter_only_when_the_change_touches_them(project):
    project.begin({"skeleton/pyproject.toml": SETTINGS + "{% if %}", "skeleton/test_a.py": ""})
    project.cli("verify", "--run").assert_complete()
    project.append("skeleton/pyproject.toml", "{% endif %}")
    run = project.cli("verify", "--run")
    assert run.status == 1
    assert "skeleton/pyproject.toml cannot be read" in run.output


def test_no_secret_is_noted_with_a_members_flags(pair):
    secret = "zq81Kd93hsPPx7Tw"
    pair.edit("api/tests/test_core.py", "test_add", f"test_{secret}")
    pair.begin().edit("api/tests/test_core.py", f"def test_{secret}", "def _add")
    pair.gate(cwd="api", env={"API_TOKEN": secret}).assert_blocked("test-gone")
    noted = pair.read(".reflexion/members.json")
    assert "test-gone" in noted and secret not in noted
