"""Changed lines and the total, under each way of running code and of tracing it."""

import shutil
import sys

import pytest

from tests.run.helpers import POINTS, TEST_POINTS, configure, place, said

WHOLE = {"covered": [1, 2, 3, 4, 5, 6], "missed": [], "unmeasured": []}


@pytest.fixture
def tested(project):
    project.write({"calc/loyalty.py": POINTS, "tests/test_loyalty.py": TEST_POINTS})
    return project


def lines(run, path="calc/loyalty.py"):
    return run.bundle["coverage"]["files"][path]


def test_untested_code_blocks_with_its_lines(project):
    project.append("calc/core.py", POINTS)
    project.write(
        {
            "calc/plugins/unimported.py": "A = 1\nB = 2\n",
            "calc/excused.py": "def f():  # pragma: no cover\n    return 1\n",
            "calc/tool.py": "if __name__ == '__main__':\n    print(1)\n",
        }
    )
    run = project.gate()
    assert (run.status, set(run.rules)) == (1, {"changed-coverage"})
    assert lines(run, "calc/core.py")["covered"] == [9]
    missed = {path: file["missed"] for path, file in run.bundle["coverage"]["files"].items()}
    assert missed == {
        "calc/core.py": [10, 11, 12, 13, 14],
        "calc/plugins/unimported.py": [1, 2],
        "calc/excused.py": [1, 2],
        "calc/tool.py": [],
    }
    assert place(run.blocking[0]) == ("calc/core.py", 10)
    assert "lines 10-14" in said(run)


def test_moved_code_is_not_changed_and_four_missed_lines_pass(project):
    project.begin({"calc/loyalty.py": POINTS, "calc/rewards.py": ""})
    project.write({"calc/loyalty.py": "A = 1\nB = 2\nC = 3\nD = 4\n", "calc/rewards.py": POINTS})
    run = project.gate()
    run.assert_complete()
    assert "changed lines 0/4" in run.output


@pytest.mark.parametrize(
    "options",
    [("--cov=calc", "--cov-branch"), ("--cov=calc", "-n", "2"), ("--cov=calc", "--no-cov")],
    ids=["branches", "xdist", "switched off"],
)
def test_beside_pytest_cov_both_see_everything(tested, options):
    run = tested.gate(*options)
    run.assert_complete()
    assert (lines(run), run.bundle["coverage"]["total"]) == (WHOLE, 100)
    assert "--no-cov" in options or "100%" in said(run).partition("TOTAL")[2][:20]


def test_a_narrow_cov_neither_hides_nor_blames(tested):
    tested.write({"calc/untested.py": POINTS.replace("points", "stars")})
    run = tested.gate("--cov=calc.core")
    run.assert_blocked("changed-coverage")
    assert run.flag("changed-coverage")["path"] == "calc/untested.py"
    assert lines(run) == WHOLE


def test_under_coverage_run(tested):
    coverage = (sys.executable, "-m", "coverage")
    run = tested.run(*coverage, "run", "--source=calc", "-m", "pytest", "--reflexion")
    run.assert_complete()
    assert lines(run) == WHOLE
    assert tested.run(*coverage, "report", "--format=total").output.strip() == "100"


def test_lines_that_ran_before_measuring_are_not_missed(project):
    project.write({"calc/early.py": "".join(f"A{n} = {n}\n" for n in range(6))})
    run = project.gate("-p", "calc.early")
    run.assert_complete()
    assert lines(run, "calc/early.py")["unmeasured"] == [1, 2, 3, 4, 5, 6]


def test_an_installed_copy_counts_while_it_is_the_same(tested, tmp_path):
    tested.edit("pyproject.toml", 'pythonpath = ["."]', "")
    site = tmp_path / "site-packages"
    shutil.copytree(tested.root / "calc", site / "calc")
    command = (sys.executable, "-P", "-m", "pytest", "--reflexion")
    run = tested.run(*command, env={"PYTHONPATH": site})
    run.assert_complete()
    assert lines(run) == WHOLE

    tested.edit("calc/loyalty.py", "500", "5")
    run = tested.run(*command, env={"PYTHONPATH": site})
    run.assert_blocked("wrong-copy")
    assert run.flag("wrong-copy")["path"] == "calc/loyalty.py"
    assert "coverage not measured: the tests ran another copy" in said(run)


def test_fail_under_is_not_rounded(project):
    project.write({"calc/__init__.py": "".join(f"A{n} = {n}\n" for n in range(244))})
    configure(project, "[tool.coverage.report]\nfail_under = 99.9")
    project.append("calc/core.py", "def negate(a):\n    return -a\n")
    run = project.gate()
    run.assert_blocked("total-coverage")
    assert "fell from 100.00% to 99.60%" in said(run)


def test_a_project_already_under_its_threshold_is_not_blocked(project):
    project.write({"calc/loyalty.py": POINTS})
    configure(project, "[tool.coverage.report]\nfail_under = 90")
    project.append("calc/core.py", "def negate(a):\n    return -a\n")
    project.gate().assert_complete()


def test_baseline_gives_the_change_from_the_base(project):
    project.begin({"calc/loyalty.py": POINTS}).write({"tests/test_loyalty.py": TEST_POINTS})
    assert "Coverage on the base is 40.0%" in project.cli("baseline").output
    run = project.gate()
    assert run.bundle["coverage"]["change_from_base"] == 60
    assert "100.0% (+60.0 from base)" in run.output


@pytest.mark.usefixtures("untraced")
def test_nothing_is_traced_under_a_debugger(tested):
    tested.write({"conftest.py": "import sys\nassert sys.gettrace() is None\n"})
    run = tested.gate("--pdb")
    run.assert_blocked("changed-coverage")
    assert "not measured: nothing is traced under a debugger" in said(run)


def test_coverage_can_be_switched_off(project):
    configure(project, "coverage = false").write({"calc/loyalty.py": POINTS})
    run = project.gate()
    run.assert_complete()
    assert "coverage off" in said(run)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="there, coverage.py does the measuring")
def test_measuring_touches_nothing_that_a_test_has_patched(project):
    project.write(
        {
            "tests/test_patched.py": """
                from unittest import mock

                def test_patched():
                    with mock.patch("os.path.realpath") as real, mock.patch("os.lstat") as lstat:
                        scope = {}
                        exec(compile("x = 1", "made/up.py", "exec"), scope)
                    assert (scope["x"], real.called, lstat.called) == (1, False, False)
            """
        }
    )
    project.gate().assert_complete()


def test_code_that_runs_only_to_give_parameters_is_measured(project):
    source = """
        def cases():
            yield 1
            yield 2

        def label(n):
            return f"n{n}"
    """
    test = """
        import pytest
        from calc.cases import cases, label

        def pytest_generate_tests(metafunc):
            metafunc.parametrize("n", list(cases()), ids=label)

        def test_n(n):
            assert n in (1, 2)
    """
    project.write({"calc/cases.py": source, "tests/test_cases.py": test})
    coverage = project.gate().bundle["coverage"]
    assert (coverage["changed_covered"], coverage["changed_missed"]) == (5, 0)
