"""Survive a damaged store: set it aside, and begin a new one with all that can be saved."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from pytest_reflexion.errors import UserError
from pytest_reflexion.memory.records import Cure, Entry, Fix
from pytest_reflexion.memory.store import MIGRATIONS, Store

_BAD_ROW = (sqlite3.Error, ValueError, TypeError, LookupError, AttributeError)
# The machine's faults, not the file's.
_PASSING = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_READONLY,
}
# The rest of the notes are about runs in progress, and make no sense in part.
_LASTING = ("import", "attempts", "flaky")


def open_store(path: Path) -> Store:
    """SQLite would take a file that was cut to nothing for a new one."""
    if _spare(path).exists() and path.exists() and not path.stat().st_size:
        raise sqlite3.DatabaseError("the file is empty")
    return Store(path)


def keep_spare(store: Store) -> None:
    """Copy the store, after it gained or lost a fix or a note. The older copy stays on failure."""
    if store.path:
        draft = store.path.with_name(f".{store.path.name}.{os.getpid()}.tmp")
        with suppress(OSError, sqlite3.Error):
            try:
                store.copy_to(draft)
                draft.replace(_spare(store.path))
            finally:
                draft.unlink(missing_ok=True)


def may_be(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, _BAD_ROW) and code not in _PASSING


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """For commands: turn the faults of the store at `path` into messages."""
    try:
        yield
    except _BAD_ROW as error:
        with suppress(sqlite3.Error):
            note = set_aside(path) if may_be(error) else None
            if not note and may_be(error) and isinstance(error, sqlite3.Error):
                note = f"The memory failed ({error}), but another run has mended it."
            if note:
                raise UserError(f"{note} Run the command again.") from error
        if isinstance(error, sqlite3.Error):
            advice = "Check the disk, and try again."
            raise UserError(f"{path} cannot be used: {error}. {advice}") from error
        raise


def set_aside(path: Path) -> str | None:
    """Return what to tell the user. None if it is sound, as when another run was first."""
    # Runs that meet the damage together take turns, so that none moves the new store away.
    with closing(sqlite3.connect(path.with_suffix(".lock"), timeout=30)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        if _is_sound(path):
            return None
        # Until the new store is whole, the damaged one stays, so a failure here can be retried.
        draft = path.with_name(f".{path.name}.{time.time_ns()}.tmp")
        aside = path.with_name(f"{path.stem}-damaged-{time.time_ns()}.db")
        try:
            with closing(Store(draft)) as fresh, fresh.writing():
                _salvage(fresh, [path, _spare(path)])
            aside.write_bytes(path.read_bytes())
            path.with_name(f"{path.name}-journal").unlink(missing_ok=True)  # not the new one's
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return f"The memory was damaged. It is kept as {aside.name}, and what could be read was saved."


def _spare(path: Path) -> Path:
    return path.with_name(f"{path.stem}-spare.db")


def _is_sound(path: Path) -> bool:
    Store(None).close()  # if even a new store fails, the fault is not this file's
    try:
        with closing(open_store(path)) as store:
            return store.is_sound()
    except UserError:
        return True  # format versions beyond ours are not for us to judge
    except _BAD_ROW as error:
        if may_be(error):
            return False
        raise


def _salvage(fresh: Store, sources: list[Path]) -> None:
    """Where both have a row, the first source's is the newer."""
    entries: dict[str, Entry] = {}
    for (body,) in _rows(sources, "entries", "body"):
        with suppress(*_BAD_ROW):
            entry = Entry(**json.loads(body))
            entries.setdefault(entry.signature, entry)
    fixes = set()
    for name, cure, learned, worked, failed, own in _rows(sources, "fixes", "*"):
        with suppress(*_BAD_ROW):
            fix = Fix(Cure.restore(json.loads(cure)), learned, worked, failed)
            if fix.id == name and name not in fixes:  # an id is a checksum too
                fresh.add_fix(fix, own=own)
                fixes.add(name)
    links = {row[:3]: row for row in _rows(sources, "links", "*") if isinstance(row[4], float)}
    for signature, name, test, said, _ in sorted(links.values(), key=lambda row: row[4]):
        if name in fixes and signature in entries:
            with suppress(*_BAD_ROW):
                fresh.link(entries[signature], name, test, said)
    for entry in entries.values():
        with suppress(*_BAD_ROW):
            fresh.save(entry)
    for kind, key, value in _rows(sources, "notes", "*"):
        with suppress(*_BAD_ROW):
            if kind in _LASTING and fresh.get(kind, key) is None:
                fresh.put(kind, key, json.loads(value))


def _rows(sources: list[Path], table: str, columns: str) -> Iterator[tuple[Any, ...]]:
    """Up to the damage, from either end."""
    for source in sources:
        address = f"{source.as_uri()}?mode=ro&immutable=1"
        for order in ("ASC", "DESC"):
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
                if db.execute("PRAGMA user_version").fetchone()[0] == len(MIGRATIONS):
                    yield from db.execute(f"SELECT {columns} FROM {table} ORDER BY rowid {order}")
