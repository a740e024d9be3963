"""Clean up after a command, however it ends: even `kill -9` closes its end of our input.

It is run as a script too, so it imports nothing of ours.
"""

import contextlib
import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path
from typing import Any

CHILDREN = "children"  # in a workspace: +PID or -PID, for each child that started or ended
# Options for a child that Ctrl-C does not reach, and that can be stopped with all of its own.
APART: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


def command(workspace: Path) -> list[str]:
    return [sys.executable, "-I", "-S", __file__, str(workspace)]


def clean(workspace: Path) -> None:
    """For one whose owner has only just gone: later, its children's ids may be other programs'."""
    running: set[int] = set()
    with contextlib.suppress(OSError):
        for line in (workspace / CHILDREN).read_bytes().split(b"\n")[:-1]:
            (running.add if line[:1] == b"+" else running.discard)(int(line[1:]))
    for leader in running:
        kill_group(leader)
        with contextlib.suppress(OSError):
            os.kill(leader, signal.SIGTERM)  # one that shares the terminal leads no group
    remove(workspace)


def clear(workspace: Path) -> None:
    """For one whose owner went at any time."""
    (clean if _has_survivors(workspace) else remove)(workspace)


def _has_survivors(workspace: Path) -> bool:
    """Children hold a lock on the log for as long as they live. Another user's is not believed."""
    if sys.platform != "win32":
        import fcntl

        with contextlib.suppress(OSError), (workspace / CHILDREN).open("rb") as log:
            try:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return os.fstat(log.fileno()).st_uid == os.getuid()
    return False


def kill_group(leader: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
            os.kill(leader, signal.SIGTERM)  # in case that was refused
        else:
            os.killpg(leader, signal.SIGKILL)


def remove(folder: Path) -> None:
    """Also what a test, or git, has made read-only."""
    for _ in range(3):  # a child may write once more as it dies
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists() or folder.is_symlink():
            return
        for parent, folders, files in os.walk(folder):
            for path in (Path(parent, name) for name in folders + files):
                with contextlib.suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(stat.S_IRWXU)


if __name__ == "__main__":
    sys.stdin.read()
    clean(Path(sys.argv[1]))
