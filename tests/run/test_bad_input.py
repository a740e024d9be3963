"""Bad input gets one clear message, and never a traceback or a verdict."""

import pytest

from pytest_reflexion import settings
from pytest_reflexion.errors import UserError
from tests.run.helpers import change_in


def assert_stopped(run, message):
    assert run.status == pytest.ExitCode.USAGE_ERROR, run.output
    assert run.output.count(message) == 1, run.output
    assert "Traceback" not in run.output
    assert "passed" not in run.output
    assert run.bundle is None


@pytest.mark.parametrize("options", [(), ("-n", "2")], ids=["alone", "xdist"])
def test_an_unknown_setting_names_the_nearest(project, options):
    project.append("pyproject.toml", "min_coverge = 90")
    assert_stopped(project.gate(*options), "no setting 'min_coverge'. Did you mean 'min_coverage'?")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"min_coverage": 101}, "a number from 0 to 100"),
        ({"min_coverage": True}, "a number from 0 to 100"),
        ({"timeout": 0}, "a number of seconds"),
        ({"lint": "no"}, "true or false"),
        ({"suite": "-m 'open"}, "pytest arguments in one string"),
        ({"exclude": "gen"}, "a list of strings"),
        ({"commands": ["make"]}, "a table of shell lines"),
        ({"commands": {"lint": "flake8"}}, "like a built-in check"),
    ],
)
def test_a_setting_of_the_wrong_kind(table, message):
    with pytest.raises(UserError, match=message):
        settings.parse(table, "pyproject.toml")


def test_an_unknown_base(project):
    assert_stopped(project.gate("--reflexion-base=mian"), "the base 'mian' is not a commit here")


def test_no_git(project, tmp_path):
    assert_stopped(project.gate(env={"PATH": tmp_path}), "git was not found")


def test_a_damaged_repository(project):
    project.write({".git/index": "rubbish"})
    with pytest.raises(UserError, match="Check that `git status` works"):
        change_in(project)


def test_state_that_cannot_be_written(project):
    project.write({".reflexion": "a file"})
    assert_stopped(project.gate(), "cannot write to")


@pytest.mark.parametrize(
    ("argument", "message"),
    [("--nonsense", "unrecognized arguments"), ("nowhere.py", "file or directory not found")],
)
def test_a_mistake_that_pytest_reports_gets_nothing_added(project, argument, message):
    run = project.gate(argument)
    assert_stopped(run, message)
    assert "reflexion:" not in run.output


def test_settings_under_the_packages_name_are_not_ignored(project):
    project.append("pyproject.toml", "[tool.pytest-reflexion]\nmin_coverage = 100\n")
    run = project.gate()
    assert (run.status, "Name it [tool.reflexion]" in run.output) == (4, True)
