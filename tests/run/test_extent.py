"""Partial runs, the `suite` setting, and report-only runs."""

import pytest

from tests.run.helpers import POINTS, break_add, configure, said

REPORT_ONLY = "--reflexion-report-only"


@pytest.fixture
def project(project):
    slow = "import pytest\n@pytest.mark.slow\ndef test_slow(): assert int('1')\n"
    project.edit("pyproject.toml", "pythonpath", 'markers = ["slow"]\npythonpath')
    return project.begin({"tests/slow/test_slow.py": slow})


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        (["-k", "not offset"], {}, "`-k 'not offset'` left out 1 test: test_offset"),
        (["tests/test_core.py"], {}, "`tests/test_core.py` left out 1 test: test_slow"),
        ([], {"env": {"PYTEST_ADDOPTS": "--ignore=tests/slow"}}, "left out 1 test: test_slow"),
        ([], {"cwd": "tests/slow"}, "starting pytest in slow/ left out 2 tests"),
        (["-o", "python_functions=test_a"], {}, "left out 2 tests"),
    ],
    ids=["keyword", "path", "environment", "folder", "override"],
)
def test_a_partial_run_blocks(project, args, options, message):
    run = project.gate(*args, **options)
    run.assert_blocked("partial-run")
    assert message in run.flag("partial-run")["message"]
    assert run.bundle["tests"]["partial"]


def test_arguments_that_leave_nothing_out_are_whole(project):
    project.gate("tests", "-x", "-k", "test").assert_complete()


def test_the_suite_setting_defines_whole(project):
    configure(project, "suite = \"-m 'not slow'\"")
    project.gate("-m", "slow").assert_blocked("partial-run")
    run = project.cli("verify", "--run")
    run.assert_complete()
    assert run.bundle["tests"]["counts"] == {"passed": 2, "deselected": 1}


def test_report_only_keeps_pytests_status_until_the_gate_is_asked_for(project):
    project.write({"calc/loyalty.py": POINTS})
    env = {"PYTEST_ADDOPTS": REPORT_ONLY}
    run = project.pytest(env=env)
    assert (run.status, run.rules) == (0, ["changed-coverage"])
    assert "reflexion: BLOCKED" in run.output
    assert project.gate(env=env).status == 1


def test_only_a_failure_lets_a_partial_report_only_run_withdraw_the_verdict(project):
    project.write(
        {
            "tests/test_moody.py": """
                import os

                def test_moody():
                    if os.environ.get("MOOD") == "impatient":
                        raise KeyboardInterrupt
                    assert "MOOD" not in os.environ
            """
        }
    )
    complete = project.gate().bundle
    assert complete["verdict"] == "complete"
    for env in ({}, {"MOOD": "impatient"}):
        run = project.pytest(REPORT_ONLY, "tests/test_moody.py", env=env)
        assert run.bundle == complete
        assert "reflexion:" not in run.output
    run = project.pytest(REPORT_ONLY, "-k", "moody", env={"MOOD": "bad"})
    assert (run.status, run.bundle["verdict"]) == (1, "blocked")


def test_report_only_survives_bad_settings(project):
    project.append("pyproject.toml", "lnt = true")
    break_add(project)
    run = project.pytest(REPORT_ONLY)
    assert "1 failed, 2 passed" in run.output
    assert said(run).count("has no setting 'lnt'") == 1
    assert (run.status, run.bundle) == (1, None)
