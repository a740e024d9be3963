"""Without our options, or when pytest only lists things, nothing of ours happens."""

import pytest


@pytest.mark.usefixtures("untraced")
def test_nothing_is_imported_or_written_when_off(pytester):
    pytester.makepyfile("""
        import sys

        def test_modules():
            ours = {name for name in sys.modules if name.startswith("pytest_reflexion")}
            assert ours == {"pytest_reflexion", "pytest_reflexion.plugin"}
            assert not {"coverage", "pydantic", "mypy", "ruff"} & sys.modules.keys()
    """)
    result = pytester.runpytest_subprocess("-p", "no:pytest_cov", "-p", "no:hypothesispytest")
    result.assert_outcomes(passed=1)
    assert "reflexion:" not in result.stdout.str()
    assert not (pytester.path / ".reflexion").exists()


@pytest.mark.parametrize("option", ["--collect-only", "--help", "--setup-plan"])
def test_listings_are_inert(project, option):
    run = project.gate(option)
    assert run.status == 0
    assert not (project.root / ".reflexion").exists()


def test_collect_only_in_the_environment_is_no_pass(project):
    run = project.gate(env={"PYTEST_ADDOPTS": "--collect-only"})
    run.assert_blocked("run-aborted")


def test_tests_behave_as_before(project):
    project.append(
        "tests/test_core.py",
        """
        def test_nothing_of_ours_shows(capsys):
            import os, sys
            assert "pydantic" not in sys.modules
            assert not [name for name in os.environ if "REFLEXION_CHILD" in name]
            import gc
            assert any(each is sys.modules for each in gc.get_referrers(os))
            assert gc.get_referrers([]) == []
            print("hello")
            assert capsys.readouterr().out == "hello\\n"
        """,
    )
    project.gate(
        "-W", "error", "-p", "no:asyncio", "-p", "no:debugging", "-p", "no:cacheprovider"
    ).assert_complete()


def test_a_file_that_was_left_open_is_still_flushed_at_exit(project, tmp_path):
    project.append("calc/core.py", f"LOG = open({str(tmp_path / 'log')!r}, 'w')\nLOG.write('kept')")
    project.gate()
    assert (tmp_path / "log").read_text() == "kept"
