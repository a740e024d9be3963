"""Start a run, signal it, and see what it leaves."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

KILL = 9  # by number, since Windows has no name for it, and must still import the tests
WAIT = "import pathlib, time; pathlib.Path('../waiting').touch(); time.sleep(600)"


def running(temp):
    """The command lines of the processes that work in this test's folders, by id."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(temp.parent):
                found[int(process.name)] = (process / "cmdline").read_bytes()
    return found


def leftovers(temp):
    return [*temp.glob("reflexion-*"), *running(temp).values()]


def eventually(condition, pause=0.05):
    deadline = time.monotonic() + 120
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(pause)
    return holds


@contextmanager
def started(project, *command):
    with subprocess.Popen(
        [sys.executable, "-m", *(command or ("pytest", "--reflexion"))],
        cwd=project.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            yield run
        finally:
            run.kill()


def until_waiting(project):
    assert eventually((project.root.parent / "waiting").exists)


def ending(run):
    output = run.communicate(timeout=120)[0]
    assert "Traceback" not in output, output
    return run.returncode, output


def signalled(project, number):
    """Run the gate, and signal it as a terminal would, once something in it is waiting."""
    with started(project) as run:
        until_waiting(project)
        os.killpg(run.pid, number)
        return ending(run)
