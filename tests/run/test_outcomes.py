"""The rules of the run: every way in which a suite can be less than green."""

import pytest

from tests.run.helpers import POINTS, TEST_POINTS, break_add, configure, place, said

XDIST = ("-n", "2")


def test_a_tested_change_is_complete(project):
    base = project.git("rev-parse", "HEAD")
    project.write({"calc/loyalty.py": POINTS, "tests/test_loyalty.py": TEST_POINTS})
    run = project.gate()
    run.assert_complete()
    assert said(run).endswith(
        "= tests 3 passed coverage 100.0% (base unknown), changed lines 6/6 lint ok types off "
        f"change 2 files, +11 -0, against main at {base[:7]}"
    )
    assert run.bundle["flags"] == run.bundle["failures"] == []
    assert run.bundle["command"] == ["pytest", "-q", "--reflexion"]
    assert {"python", "pytest", "coverage", "ruff", "mypy"} <= run.bundle["versions"].keys()


@pytest.mark.parametrize("options", [(), XDIST], ids=["alone", "xdist"])
def test_every_outcome_is_counted(project, options):
    tests = '''
        """
        >>> 1 + 1
        3
        """
        import unittest
        import pytest

        @pytest.fixture
        def leaky():
            yield
            raise OSError("still open")

        def test_teardown(leaky):
            assert leaky is None

        @pytest.mark.skip(reason="no database")
        @pytest.mark.parametrize("n", [1, 2])
        def test_skipped(n): ...

        @pytest.mark.xfail
        def test_known():
            assert int("x")

        class Cases(unittest.TestCase):
            def test_subtests(self):
                for n in (1, 2):
                    with self.subTest(n):
                        self.assertEqual(n, 2)
    '''
    project.begin({"tests/test_kinds.py": tests})
    break_add(project)
    run = project.gate("--doctest-modules", *options)
    run.assert_blocked(*["test-failed"] * 4)
    assert run.status == 1
    counts = {"failed": 3, "error": 1, "passed": 1, "skipped": 2, "xfailed": 1}
    assert run.bundle["tests"]["counts"] == counts
    assert run.bundle["tests"]["skipped_by_reason"]["no database"] == 2
    messages = {place(flag): flag["message"] for flag in run.blocking}
    assert messages["tests/test_core.py", 5] == "test_add failed: assert -1 == 5"
    assert "failed in teardown: OSError: still open" in messages["tests/test_kinds.py", 11]
    assert "1 != 2" in messages["tests/test_kinds.py", 28]


def test_one_cause_is_one_flag(project):
    project.edit("calc/core.py", "a + b", "a / 0")
    project.edit("calc/core.py", "(page - 1)", "add(page, -1)")
    run = project.gate()
    run.assert_blocked("test-failed")
    assert "(at calc/core.py:2)" in run.flag("test-failed")["message"]
    assert len(run.bundle["failures"]) == 2


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [("tests/test_new.py", (), 2), ("tests/test_new.py", XDIST, 1), ("conftest.py", (), 4)],
    ids=["test file", "xdist", "conftest"],
)
def test_a_file_that_cannot_be_imported(project, path, options, status):
    project.write({path: "import os\nimport no_such_module\n"})
    run = project.gate(*options)
    run.assert_blocked("collection-error")
    assert run.status == status
    assert place(run.flag("collection-error")) == (path, 2)
    assert "No module named 'no_such_module'" in run.flag("collection-error")["message"]
    assert "coverage not measured: the run did not finish" in said(run)


def test_a_process_that_dies_leaves_no_verdict(project):
    project.append(
        "tests/test_core.py",
        """
        def test_dies():
            import os
            assert "DIE" not in os.environ or os._exit(0)
        """,
    )
    project.gate().assert_complete()
    assert project.gate(env={"DIE": 1}).bundle is None
    assert project.cli("verify").status == 1


@pytest.mark.parametrize(
    ("path", "code", "options", "message"),
    [
        ("tests/test_a.py", "def test_a():\n    pytest.exit('bye', 0)", (), "pytest.exit('bye')"),
        ("tests/test_a.py", "def test_a():\n    pytest.exit('bye', 0)", XDIST, "pytest.exit("),
        ("tests/test_a.py", "def test_a():\n    os._exit(0)", XDIST, "died while it ran tests/"),
        ("tests/test_a.py", "sys.exit(0)", (), "sys.exit(0) ended the run"),
        ("conftest.py", "sys.exit(0)", (), "sys.exit(0) ended the run"),
        ("conftest.py", "def pytest_runtestloop():\n    return True", (), "2 tests never ran"),
        ("conftest.py", "def pytest_cmdline_main():\n    return 0", (), "no test ran"),
    ],
    ids=["exit", "exit in worker", "dead worker", "sys.exit", "in conftest", "no loop", "no main"],
)
def test_an_early_end_is_no_pass(project, path, code, options, message):
    project.begin({path: f"import os, sys, pytest\n{code}\n"})
    run = project.pytest("--reflexion", *options)
    assert run.status != 0
    assert message in run.blocking[0]["message"], run.output


def test_a_forced_exit_status_does_not_hold(project):
    project.begin({"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 0"})
    break_add(project)
    project.gate().assert_blocked("test-failed")


def test_a_status_of_pytests_own_is_kept(project):
    project.begin({"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 7"})
    run = project.gate()
    run.assert_blocked("run-aborted")
    assert run.status == 7


@pytest.mark.parametrize(
    ("text", "status"),
    [("", 5), ("import pytest\ndef test_a(): pytest.skip()", 1)],
    ids=["none found", "all skipped"],
)
def test_no_tests(project, text, status):
    run = project.begin({"tests/test_core.py": text}).gate()
    run.assert_blocked("no-tests")
    assert run.status == status


@pytest.mark.parametrize(
    ("hook", "options"),
    [
        ("runtest_makereport():\n    r = yield\n    r.outcome = 'passed'\n    return r", ()),
        ("runtest_logreport(report):\n    report.outcome = 'passed'\n    yield", XDIST),
        ("pyfunc_call():\n    with contextlib.suppress(Exception): yield\n    return True", ()),
    ],
    ids=["report", "log, under xdist", "exception"],
)
def test_a_rewritten_outcome(project, hook, options):
    header = "import contextlib, pytest\n@pytest.hookimpl(wrapper=True)\ndef pytest_"
    project.begin({"conftest.py": header + hook})
    break_add(project)
    run = project.gate(*options)
    run.assert_blocked("outcome-rewritten")
    assert "test_add failed, but a hook reported passed: assert -1 == 5" in said(run)


def test_a_pass_on_a_rerun_and_a_new_warning_only_warn(project):
    project.write(
        {
            "tests/test_flaky.py": """
                import warnings

                attempts = []

                def test_flaky():
                    warnings.warn("old", DeprecationWarning)
                    attempts.append(1)
                    assert len(attempts) == 2
            """
        }
    )
    run = project.gate("--reruns=1")
    run.assert_complete()
    assert sorted(run.warnings) == ["new-warning", "passed-on-rerun"]
    assert run.bundle["failures"] == []


def test_required_tests_must_run(project):
    project.write({"tests/db/test_db.py": "import pytest\ndef test_db(): pytest.skip('db down')"})
    run = configure(project, 'required_tests = ["tests/db", "tests/gone.py"]').gate()
    run.assert_blocked("required-skipped", "required-skipped")
    assert "test_db must run, and did not: db down" in said(run)
    assert "names 'tests/gone.py', and no such test ran" in said(run)


def test_a_new_function_whose_only_test_is_marked_xfail(project):
    project.append("calc/core.py", "def double(n):\n    return n + 2\n")
    test = "@pytest.mark.xfail\ndef test_five():\n    assert double(5) == 10\n"
    project.write({"tests/test_new.py": f"import pytest\nfrom calc.core import double\n{test}"})
    project.gate().assert_blocked("hollow-test")
    project.append("tests/test_new.py", "def test_two():\n    assert double(2) == 4\n")
    run = project.gate()
    run.assert_complete()
    assert run.warnings == ["new-test-skipped"]
