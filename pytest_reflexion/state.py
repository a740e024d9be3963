"""The local state in `.reflexion/`: the bundle, small records and caches."""

import contextlib
import hashlib
import json
import os
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pytest_reflexion.errors import UserError

FOLDER = ".reflexion"
TEAM_FOLDER = ".reflexion-team"
TASK_FILE = "task.json"
CACHE_ENTRIES = 100
_LONGEST_WRITE = 30  # seconds


def find_root(start: Path) -> Path:
    """Return the repository around `start`; without one, the project that has our state."""
    start = start.resolve()
    for marker in (".git", FOLDER):
        for folder in (start, *start.parents):
            if (folder / marker).exists():
                return folder
    return start


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old content or the new, whenever the writer dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(file: Path, patience: float) -> Iterator[bool]:
    """Wait so long for other holders, and yield whether the lock is ours.

    SQLite's lock is portable, and dies with its owner.
    """
    import sqlite3

    with contextlib.ExitStack() as held:
        try:
            lock = sqlite3.connect(file, timeout=patience, check_same_thread=False)
            held.enter_context(contextlib.closing(lock)).execute("BEGIN EXCLUSIVE")
            is_ours = True
        except sqlite3.Error:
            is_ours = False
        yield is_ours


class State:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / FOLDER
        self.bundle = self.folder / "evidence.json"
        self.cache = self.folder / "cache"

    def prepare(self) -> None:
        try:
            if not (self.folder / ".gitignore").exists():
                write_atomically(self.folder / ".gitignore", "*\n")
        except OSError as error:
            raise self.unwritable(error) from error

    def withdraw_verdict(self) -> None:
        try:
            self.bundle.unlink(missing_ok=True)
        except OSError as error:
            raise self.unwritable(error) from error

    def unwritable(self, error: OSError) -> UserError:
        return UserError(
            f"cannot write to {self.folder}: {error.strerror}. Allow it, or free some space."
        )

    def turn(self, name: str, patience: float) -> contextlib.AbstractContextManager[bool]:
        return locked(self.folder / f"{name}.lock", patience)

    def recall(self, name: str) -> dict[str, Any]:
        """A record. One that is missing or damaged is empty."""
        try:
            return {**json.loads((self.folder / f"{name}.json").read_bytes())}
        except (OSError, ValueError, TypeError, RecursionError):
            return {}

    def record(self, name: str, value: Mapping[str, object]) -> None:
        # Without a record the next run works harder or judges more; neither is a wrong pass.
        with contextlib.suppress(OSError):
            self.prepare()
            write_atomically(self.folder / f"{name}.json", json.dumps(value) + "\n")

    def cached(self, key: str) -> Any:
        value = self.recall(f"cache/{key}").get("value")
        with contextlib.suppress(OSError):
            os.utime(self.cache / f"{key}.json")  # what is in use outlives the rest
        return value

    def keep(self, key: str, value: object) -> None:
        self.record(f"cache/{key}", {"value": value})

    def forget_caches(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def trim(self) -> None:
        """Bound the cache, and remove the drafts of writers that were killed."""
        with contextlib.suppress(OSError):
            entries = sorted(self.cache.glob("*.json"), key=lambda path: path.stat().st_mtime)
            for path in entries[:-CACHE_ENTRIES]:
                path.unlink()
            for path in (*self.folder.glob(".*.tmp*"), *self.folder.glob("*/.*.tmp")):
                if path.stat().st_mtime < time.time() - _LONGEST_WRITE:
                    path.unlink()
