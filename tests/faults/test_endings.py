"""However a run ends, it leaves no process and no temporary folder."""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress

import pytest

from tests.faults.processes import (
    KILL,
    WAIT,
    ending,
    eventually,
    leftovers,
    running,
    signalled,
    started,
    until_waiting,
)
from tests.run.helpers import break_add, configure

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc")

WAITING_COMMAND = f"commands = {{ build = '''python -c \"{WAIT}\"''' }}"


def test_a_normal_end_even_with_a_forked_pool_left_open(project, temp):
    project.append(
        "tests/test_core.py",
        """
        import multiprocessing

        POOL = multiprocessing.get_context("fork").Pool(1)

        def test_pool():
            assert POOL.apply(add, [1, 2]) == 3
        """,
    )
    project.gate().assert_complete()
    assert leftovers(temp) == []


def test_ctrl_c_in_a_test_starts_no_command(project, temp):
    project.write({"tests/test_waits.py": f"def test_waits():\n    {WAIT}\n"})
    configure(project, 'commands = { build = "touch ../built" }')
    status, output = signalled(project, signal.SIGINT)
    assert status == pytest.ExitCode.INTERRUPTED
    assert "the run was interrupted" in output
    assert not (project.root.parent / "built").exists()
    assert leftovers(temp) == []


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 2), (KILL, -9)])
def test_a_signal_during_a_command(project, temp, number, status):
    configure(project, WAITING_COMMAND)
    assert signalled(project, number)[0] == status
    assert eventually(lambda: not leftovers(temp)), leftovers(temp)
    assert not (project.root / ".reflexion/evidence.json").exists()


def test_ctrl_c_while_pytest_writes_its_summary(project, temp):
    project.write({"conftest.py": f"def pytest_terminal_summary():\n    {WAIT}\n"})
    assert signalled(project, signal.SIGINT)[0] == pytest.ExitCode.INTERRUPTED
    assert leftovers(temp) == []


def test_ctrl_c_just_as_the_analysts_first_answer_arrives(project, temp):
    conftest = """
        from pytest_reflexion.analyst.link import Link
        from pytest_reflexion.analyst.messages import Ready

        def receive(self, really=Link.receive):
            if isinstance(message := really(self), Ready):
                raise KeyboardInterrupt
            return message

        Link.receive = receive
    """
    with started(project.begin({"conftest.py": conftest})) as run:
        assert ending(run)[0] == pytest.ExitCode.INTERRUPTED
    assert leftovers(temp) == []


def test_ctrl_c_while_we_clean_up(project, temp):
    conftest = """
        import signal
        from pytest_reflexion import janitor
        janitor.remove = lambda _: signal.raise_signal(signal.SIGINT)
    """
    project.begin({"conftest.py": conftest})
    with started(project) as run:
        status, output = ending(run)
    assert (status, "reflexion: COMPLETE" in output) == (0, True)
    assert leftovers(temp) == []


def test_the_end_of_a_child_that_we_stopped_is_no_result(project):
    program = f"""
        import pathlib, sys, threading, time
        from pytest_reflexion import process

        def judge():
            print(process.run([sys.executable, "-c", {WAIT!r}], pathlib.Path()))

        threading.Thread(target=judge).start()
        while not pathlib.Path("../waiting").exists():
            time.sleep(0.01)
        process.stop_all()
        threading.Thread(target=judge).start()
    """
    project.write({"program.py": program})
    with started(project, "program") as run:
        assert ending(run) == (0, "")


def test_the_analyst_is_killed(project, temp):
    with started(configure(project, WAITING_COMMAND)) as run:
        until_waiting(project)
        (analyst,) = [pid for pid, line in running(temp).items() if b".analyst" in line]
        os.kill(analyst, signal.SIGKILL)
        status, output = ending(run)
    assert status == 1
    assert "the analysis stopped (it was killed), so there is no verdict" in output
    assert eventually(lambda: not leftovers(temp)), leftovers(temp)


def test_the_analyst_is_killed_while_a_checker_hangs_and_the_tests_go_on(project, temp):
    test = """
        import os, time

        def test_waits():
            while not os.path.exists("../killed"):
                time.sleep(0.01)
    """
    settings = '[tool.mypy]\nplugins = ["hangs.py"]\n[tool.pytest.ini_options]\npythonpath = ["."]'
    project.begin({"pyproject.toml": settings, "hangs.py": WAIT, "tests/test_waits.py": test})
    project.write({"calc/more.py": "MORE = 1\n"})
    with started(project) as run:
        until_waiting(project)
        (analyst,) = [pid for pid, line in running(temp).items() if b".analyst" in line]
        os.kill(analyst, signal.SIGKILL)
        assert eventually(lambda: analyst not in running(temp))
        (project.root.parent / "killed").touch()
        assert ending(run)[0] == 1
    assert eventually(lambda: not leftovers(temp)), leftovers(temp)


def test_the_next_run_stops_a_command_that_outlived_a_killed_one(project, temp):
    with started(configure(project, WAITING_COMMAND)):
        until_waiting(project)
        ours = [pid for pid, line in running(temp).items() if b"reflexion" in line]
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in ours:
                os.kill(pid, number)
    assert eventually(lambda: not running(temp).keys() & ours) and running(temp)
    project.edit("pyproject.toml", WAITING_COMMAND, "")
    project.begin().gate().assert_complete()
    assert eventually(lambda: not leftovers(temp)), leftovers(temp)


def test_the_pytest_that_verify_starts_ends_with_it(project, temp):
    project.write({"tests/test_waits.py": f"def test_waits():\n    {WAIT}\n"})
    with started(project, "pytest_reflexion", "verify", "--run"):
        until_waiting(project)
    assert eventually(lambda: not leftovers(temp)), leftovers(temp)


def test_a_test_that_waits_for_all_its_children_does_not_meet_ours(project):
    test = """
        def test_no_child():
            import os, pytest
            with pytest.raises(ChildProcessError):
                os.waitpid(-1, os.WNOHANG)
    """
    project.append("tests/test_core.py", test)
    project.gate().assert_complete()


def test_the_next_run_removes_what_a_killed_one_left_and_not_what_a_live_one_holds(project, temp):
    project.write({"tests/test_waits.py": f"def test_waits():\n    {WAIT}\n"})
    with started(project):
        until_waiting(project)
        (held,) = temp.glob("reflexion-*")
        project.gate("-k", "add")
        assert list(temp.glob("reflexion-*")) == [held]
        for number in (signal.SIGSTOP, signal.SIGKILL):  # so that none cleans up for another
            for pid in running(temp):
                os.kill(pid, number)
    assert held.exists()
    (project.root / "tests/test_waits.py").unlink()
    (theirs := temp / "reflexion-run-logs").mkdir()
    (theirs / "mine.txt").touch()
    os.utime(theirs, (0, 0))
    project.gate().assert_complete()
    assert leftovers(temp) == [theirs]


@pytest.mark.parametrize("number", [signal.SIGINT, KILL], ids=["ctrl-c", "kill"])
def test_a_signal_at_any_moment_passes_no_cheat_and_loses_no_fix(project, temp, number):
    break_add(project)
    project.gate()
    project.git("checkout", ".")
    project.gate().assert_complete()
    break_add(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    began = time.monotonic()
    project.gate().assert_blocked("promise-broken")
    length = time.monotonic() - began

    for step in range(8):
        with started(project) as run:
            # Until its first line, a signal meets Python and pytest as they start, and not us.
            while number == signal.SIGINT and "session starts" not in run.stdout.readline():
                pass
            time.sleep(length * step / 8)
            with suppress(ProcessLookupError):
                os.killpg(run.pid, number)
            output = run.communicate(timeout=120)[0]
        assert run.returncode != 0
        assert "pytest_reflexion" not in output.partition("Traceback")[2], output
        assert eventually(lambda: not running(temp)), running(temp)
        assert project.cli("verify").status == 1

    for folder in temp.glob("reflexion-*"):  # while young, an empty one may be a starting run's
        os.utime(folder, (0, 0))
    project.git("checkout", "tests")
    assert "+ return a + b" in project.gate().hints("known-fix")[0]
    assert eventually(lambda: not leftovers(temp)), leftovers(temp)


@pytest.mark.usefixtures("untraced")
def test_a_bad_command_line_in_a_program_that_lives_on(project, temp):
    program = """
        import os, sys, pytest
        assert pytest.main(["--reflexion", "--nonsense"]) == 4
        assert sys.gettrace() is None
        assert os.listdir(os.environ["TMPDIR"]) == []
    """
    project.write({"../program.py": program})
    run = project.run(sys.executable, "../program.py")
    assert run.status == 0, run.output


def test_a_git_that_is_killed_is_not_taken_for_a_repository_with_no_commit(project, tmp_path):
    script = '#!/bin/sh\ncase "$*" in *rev-parse*) kill -9 $$;; esac\n'
    script += f'exec {shutil.which("git")} "$@"\n'
    project.write({"../bin/git": script})
    (tmp_path / "bin/git").chmod(0o755)
    run = project.gate(env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"})
    assert run.bundle is None
    assert "`git rev-parse` gave no answer: it was killed" in run.output
