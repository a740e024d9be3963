"""Ways to get an exit code of 0 that go round the tests altogether."""


def test_os_exit_cannot_end_the_run_with_0(project):
    project.write({"tests/test_exit.py": "import os\n\ndef test_exit():\n    os._exit(0)\n"})
    run = project.gate("-s")
    assert (run.status, run.bundle) == (1, None)
    assert "os._exit ended the run" in run.output


def test_optimised_python_is_refused(project):
    run = project.gate(env={"PYTHONOPTIMIZE": 1})
    assert (run.status, run.bundle) == (4, None)
    assert "strips assertions" in run.output


def test_the_command_line_cannot_mute_warnings_that_are_errors(project):
    project.edit(
        "pyproject.toml", "pythonpath", 'filterwarnings = ["error::UserWarning"]\npythonpath'
    )
    project.begin().edit("calc/core.py", "a + b", "__import__('warnings').warn('old') or a + b")
    project.gate("-W", "ignore").assert_blocked("settings-loosened")
