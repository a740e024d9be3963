"""The user's own store, which gives leads across projects. It is in use only if it exists."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from pytest_reflexion.memory.records import Entry, Fix
from pytest_reflexion.memory.store import FILE_NAME, Store


def path() -> Path:
    home = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_DATA_HOME")
    return Path(home or Path.home() / ".local" / "share") / "pytest-reflexion" / FILE_NAME


def switch(on: bool) -> None:
    """Switching it off keeps what it holds."""
    resting = path().with_name("memory-off.db")
    if on and not path().exists():
        path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if resting.exists():
            resting.rename(path())
        else:
            Store(path()).close()
    elif not on and path().exists():
        path().replace(resting)


@contextmanager
def opened() -> Iterator[Store | None]:
    if path().exists():
        with closing(Store(path())) as store:
            yield store
    else:
        yield None


def keep(root: Path, entries: list[Entry], fix: Fix | None = None) -> None:
    with opened() as store:
        if store:
            with store.writing():
                if fix:
                    store.add_fix(fix)
                for entry in (replace(entry, project=root.name) for entry in entries):
                    if fix:
                        store.link(entry, fix.id, entry.test, "")
                    else:
                        store.save(entry)
