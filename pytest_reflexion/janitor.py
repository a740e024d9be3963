"""Clean up after a command, however it ends: even `kill -9` closes its end of our input.

Run as a script, with nothing of ours imported. Each line is +PID or -PID, for a child that
started or ended.
"""

import contextlib
import os
import shutil
import signal
import sys


def kill_group(leader: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


if __name__ == "__main__":
    running: set[int] = set()
    for line in sys.stdin:
        (running.add if line[0] == "+" else running.discard)(int(line[1:]))
    for leader in running:
        kill_group(leader)
    for _ in range(3):  # a child may write once more as it dies
        shutil.rmtree(sys.argv[1], ignore_errors=True)
