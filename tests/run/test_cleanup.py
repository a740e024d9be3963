"""However a run ends, it leaves no process and no temporary folder."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.run.helpers import configure

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc")

WAIT = "import pathlib, time; pathlib.Path('../waiting').touch(); time.sleep(600)"


@pytest.fixture
def temp(tmp_path, monkeypatch):
    """Where the run makes its temporary files."""
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def leftovers(temp):
    found = list(temp.glob("reflexion-*"))
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(temp.parent):
                found.append((process / "cmdline").read_bytes())
    return found


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def signalled(project, number):
    """Run the gate, and signal it as a terminal would, once something in it is waiting."""
    with subprocess.Popen(
        [sys.executable, "-m", "pytest", "--reflexion"],
        cwd=project.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            assert eventually((project.root.parent / "waiting").exists)
            os.killpg(run.pid, number)
            output = run.communicate(timeout=120)[0]
        finally:
            run.kill()
    assert "Traceback" not in output
    return run.returncode, output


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


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 2), (signal.SIGKILL, -9)])
def test_a_signal_during_a_command(project, temp, number, status):
    configure(project, f"commands = {{ build = '''python -c \"{WAIT}\"''' }}")
    assert signalled(project, number)[0] == status
    assert eventually(lambda: not leftovers(temp)), leftovers(temp)
    assert not (project.root / ".reflexion/evidence.json").exists()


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
