"""The one way to run a child: with a time limit, and leaving nothing behind."""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from pytest_reflexion import janitor

if sys.platform != "win32":
    import fcntl

# Git hooks and outer coverage runs export these, and they would redirect our children.
_INHERITED = frozenset(
    {
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_WORK_TREE",
        "GIT_PREFIX",
        "GIT_DIFF_OPTS",
        "COVERAGE_PROCESS_CONFIG",
        "COVERAGE_PROCESS_START",
        "REFLEXION_LOGBOOK",
    }
)
_LONGEST_END = 2**20  # bytes; to split all of a flood into lines takes twenty times its size
_running: set[subprocess.Popen[bytes]] = set()
_logs: list[IO[bytes]] = []
_starting = threading.Lock()
_stopped = threading.Event()


class Result(NamedTuple):
    status: int | None  # None: no exit status, and `stderr` says why
    stdout: bytes
    stderr: bytes

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")

    def last_words(self, lines: int = 3) -> str:
        ends = (stream[-_LONGEST_END:] for stream in (self.stdout, self.stderr))
        said = b"\n".join(ends).decode(errors="replace").splitlines()
        return "\n".join([line[:300] for line in said if line.strip()][-lines:])


def run(
    command: Sequence[str] | str,
    cwd: Path,
    *,
    timeout: float = 600,
    stdin: bytes = b"",
    env: Mapping[str, str | None] | None = None,
) -> Result:
    """Run a program, or a shell line. `env` is laid over ours; None there removes a variable."""

    # Files, since a pipe stays open for as long as any daemon that the child leaves behind.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            with _starting:
                _unless_stopped()
                child = subprocess.Popen(
                    command,
                    shell=isinstance(command, str),
                    cwd=cwd,
                    env=variables(env),
                    stdin=subprocess.PIPE,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=() if sys.platform == "win32" else [log.fileno() for log in _logs],
                    **janitor.APART,
                )
                _running.add(child)
                _notify(f"+{child.pid}")
        except OSError as error:
            return _no_status(f"cannot start {command[0]}: {error.strerror}")
        in_time = _ends_in_time(child, stdin, timeout)
        _unless_stopped()
        if not in_time:
            return _no_status(f"still running after {timeout:g} s, so it was stopped")
        stdout.seek(0)
        stderr.seek(0)
        result = Result(child.returncode, stdout.read(), stderr.read())
        if result.status:  # perhaps only for want of room to write in, and then this raises
            with tempfile.TemporaryFile() as probe:
                probe.write(bytes(2**13))
        return result


def attached(command: Sequence[str], cwd: Path, stdout: IO[str]) -> int:
    """Run a program on the user's terminal, where Ctrl-C reaches it by itself."""
    with subprocess.Popen(command, cwd=cwd, env=variables(), stdout=stdout) as child:
        _notify(f"+{child.pid}")
        status = child.wait()
    _notify(f"-{child.pid}")
    return status


def variables(env: Mapping[str, str | None] | None = None) -> dict[str, str]:
    merged = {**os.environ, **dict.fromkeys(_INHERITED), **(env or {})}
    return {name: value for name, value in merged.items() if value is not None}


def stop_all() -> None:
    """For a process that is about to exit. A thread that runs a child, now or later, ends."""
    with _starting:
        _stopped.set()
    stop_children()


def stop_children() -> None:
    for child in list(_running):
        _kill(child)


@contextlib.contextmanager
def logged_in(log: IO[bytes]) -> Iterator[None]:
    """Note each child there as it starts and ends, for whoever cleans up if we are killed."""
    if sys.platform != "win32":
        fcntl.flock(log, fcntl.LOCK_SH)  # children inherit it, and so show that they live
    _logs.append(log)
    try:
        yield
    finally:
        _logs.remove(log)


def _notify(line: str) -> None:
    for stream in list(_logs):
        with contextlib.suppress(OSError, ValueError):
            stream.write(f"{line}\n".encode())


def _unless_stopped() -> None:
    """How a child ended that we killed is no evidence, and must not be judged or remembered."""
    if _stopped.is_set():
        raise SystemExit


def _no_status(why: str) -> Result:
    return Result(None, b"", why.encode(errors="replace"))


def _ends_in_time(child: subprocess.Popen[bytes], stdin: bytes, timeout: float) -> bool:
    # A timer, since waiting with a time-out polls, which costs every quick child milliseconds.
    alarm = threading.Timer(timeout, _kill, [child])
    alarm.daemon = True
    started = time.monotonic()
    alarm.start()
    try:
        child.communicate(stdin)
    finally:
        alarm.cancel()
        _kill(child)
        _running.discard(child)
        _notify(f"-{child.pid}")
    return time.monotonic() - started < timeout


def _kill(child: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32" or child.poll() is None:  # elsewhere its group may outlive it
        janitor.kill_group(child.pid)
