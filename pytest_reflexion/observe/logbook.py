"""The lines that a test's child runs.

Each goes into a mapped file as it first runs. So there is nothing to save at the end, and a child
keeps its lines however it ends, with no handler for signals and no patch to `os._exit`.
Each Python that a test starts loads this, so it imports next to nothing.
"""

import atexit
import os
import sys
from mmap import mmap
from os import close, fsdecode, fsencode, getpid, urandom, write
from os import open as open_file
from os.path import abspath

from pytest_reflexion.observe.monitor import Monitor, Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path
    from typing import Any

VARIABLE = "REFLEXION_LOGBOOK"  # reflexion.pth calls `keep` when it is set
_PAGE = "logbook-"
_PAGE_SIZE = 2**15
_PRIME = 0x9E3779B97F51  # a file's number is its name modulo this, the same in every child
_NEW_FILE = os.O_RDWR | os.O_CREAT | os.O_EXCL
# A test may count a child's descriptors, or close them all.
_UNHELD: "Any" = {"trackfd": False} if sys.version_info >= (3, 13) and os.name != "nt" else {}
_watchers: list[Watcher] = []


def order(folder: "Path", packages: "Iterable[str]") -> str:
    """The value of `VARIABLE` that has children keep their logbooks in this folder."""
    return f"{','.join(packages)}:{folder}"


def keep() -> None:
    """For a Python that is starting. A tracer that is there already is the project's own."""
    packages, _, folder = os.environ[VARIABLE].partition(":")
    names = [name for name in packages.split(",") if name]
    if not _watchers:  # Python may read a .pth file twice
        if monitor := Monitor.start(names):
            atexit.register(monitor.stop)  # before the modules that it needs are taken apart
        if monitor or not sys.gettrace():
            Logbook(folder).keep(monitor, names)


class Logbook:
    """It runs in the midst of tests, so it uses only the functions that were imported above."""

    def __init__(self, folder: str) -> None:
        self._stem = folder + os.sep + _PAGE
        self._numbers: dict[str, bytes] = {}
        self._pages: list[mmap] = []  # never closed, since a daemon may reuse their descriptors
        self._writer = 0  # a forked child needs a page of its own
        self._is_lost = False

    def keep(self, monitor: Monitor | None, packages: "Iterable[str]") -> None:
        """Take over the notes of a running monitor, or else follow this process."""
        if monitor:
            monitor.note = self.note
            _watchers.append(monitor)
        else:
            from pytest_reflexion.observe.follower import Follower

            _watchers.append(follower := Follower(packages))
            follower.note = self.note
            follower.start()
            atexit.register(follower.stop)

    def note(self, file: str, line: int) -> None:
        if self._is_lost:
            return
        try:
            if file not in self._numbers:
                name = fsencode(abspath(file))  # noqa: PTH100
                number = b"%x" % (int.from_bytes(name) % _PRIME)
                self._write(b"%s=%s\n" % (number, name.hex().encode()))
                self._numbers[file] = number
            self._write(b"%s %d\n" % (self._numbers[file], line))
        except Exception:  # the run is over, or writing is refused: the lines count as missed
            self._is_lost = True

    def _write(self, record: bytes) -> None:
        if self._writer == getpid():
            try:
                self._pages[-1].write(record)
            except ValueError:
                pass  # it is full
            else:
                return
        descriptor = open_file(self._stem + urandom(8).hex(), _NEW_FILE, 0o600)
        try:
            # Filled, since a write to a hole on a full disk would kill the child.
            write(descriptor, bytes(_PAGE_SIZE))
            self._pages.append(mmap(descriptor, _PAGE_SIZE, **_UNHELD))
        finally:
            close(descriptor)
        self._writer = getpid()
        self._pages[-1].write(record)


def read(folder: "Path") -> dict[str, set[int]]:
    """All children's lines, by file. A record that was cut short has zero bytes in it."""
    records: set[bytes] = set()
    for page in folder.glob(f"{_PAGE}*"):
        records.update(page.read_bytes().split(b"\n")[:-1])
    whole = [record.decode() for record in records if b"\0" not in record]
    names = dict(record.split("=") for record in whole if "=" in record)
    files = {number: fsdecode(bytes.fromhex(name)) for number, name in names.items()}
    lines: dict[str, set[int]] = {}
    for number, line in (record.split() for record in whole if " " in record):
        if number in files:
            lines.setdefault(files[number], set()).add(int(line))
    return lines
