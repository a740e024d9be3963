"""Temporary folders that go, with any child that still runs, however their owner ends."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pytest_reflexion import janitor, process
from pytest_reflexion.state import locked

_PREFIX = "reflexion-run-"
_LOCK = "owner.lock"
_SLOWEST_START = 600  # seconds from making one to holding it


def create() -> Path:
    return Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Keep it from being swept, and log our children there."""
    # The log comes second, so that a folder with a log and a free lock has lost its owner.
    with (
        locked(folder / _LOCK, 5),
        (folder / janitor.CHILDREN).open("wb", buffering=0) as log,
        process.logged_in(log),
    ):
        yield


@contextmanager
def temporary() -> Iterator[Path]:
    """For a command. In a test run, pytest and the analyst clean up after each other."""
    folder, nowhere = create(), subprocess.DEVNULL
    sweep(folder.parent)
    command = janitor.command(folder)
    with (
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, **janitor.APART
        ),
        held(folder),
    ):
        yield folder


def sweep(parent: Path) -> None:
    """Remove those whose owner was killed, together with whoever would have cleaned up."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if not all((folder / name).is_file() for name in (_LOCK, janitor.CHILDREN)):
                if folder.stat().st_mtime < time.time() - _SLOWEST_START:
                    folder.rmdir()  # it was never held, so it is empty, or it is not ours
            elif not folder.is_symlink() and _is_free(folder):
                janitor.clear(folder)


def _is_free(folder: Path) -> bool:
    with locked(folder / _LOCK, 0) as is_ours:
        return is_ours
