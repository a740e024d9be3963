"""A monorepo is complete when each member that the change reaches is."""

import pytest

from pytest_reflexion import launch
from pytest_reflexion.roster import Roster
from tests.project import CALC
from tests.run.helpers import change_in
from tests.run.test_verify import assert_refused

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
        empty.write({f"{name}/tests/test_it.py": "import app\n"})
        empty.write({f"{name}/app/__init__.py": "import os, gone\n" * (name == "web")})
    return empty


def pending(project, *changed):
    change = change_in(project.begin())
    return Roster(change.after, change.base.commit).pending(changed)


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


def test_the_tests_at_the_top_are_a_suite_too(three):
    three.write({"e2e/test_all.py": "import gone\n", "scripts/test_it.py": ""})
    assert pending(three, "lib/gone/core.py") == ["", "lib", "web"]
    (three.root / "e2e/test_all.py").unlink()
    assert pending(three, "lib/gone/core.py", "README.md") == ["lib", "web"]


def test_a_member_whose_tests_were_all_deleted_is_still_judged(pair):
    pair.git("rm", "-rq", "web/tests")
    pair.gate(cwd="api").assert_complete()
    pair.cli("verify", "--run").assert_blocked("no-tests")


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
