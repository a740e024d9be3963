"""The memory on disk: one SQLite file, safe under parallel runs and `kill -9`."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pytest_reflexion.change.git import Repository
from pytest_reflexion.errors import UserError
from pytest_reflexion.memory.records import Cure, Entry, Fix, Link, gist
from pytest_reflexion.state import State

FILE_NAME = "memory.db"
RETIRED_AFTER = 90 * 86400  # seconds without use, after which only an exact match finds it

# One script a format version. A release never edits one: it appends the next.
MIGRATIONS = [
    """
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY, signature TEXT UNIQUE NOT NULL, gist TEXT NOT NULL,
        body TEXT NOT NULL, used REAL NOT NULL, valuable INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX entries_by_gist ON entries (gist, valuable, used);
    CREATE INDEX entries_by_worth ON entries (valuable, used);
    CREATE VIRTUAL TABLE search USING fts5 (text, kind);
    CREATE TABLE fixes (
        id TEXT PRIMARY KEY, cure TEXT NOT NULL, learned TEXT NOT NULL,
        worked INTEGER NOT NULL, failed INTEGER NOT NULL, own INTEGER NOT NULL);
    CREATE TABLE links (
        signature TEXT NOT NULL, fix TEXT NOT NULL, test TEXT NOT NULL, gist TEXT NOT NULL,
        time REAL NOT NULL, PRIMARY KEY (signature, fix, test));
    CREATE INDEX links_by_fix ON links (fix);
    CREATE TABLE touches (path TEXT NOT NULL, fix TEXT NOT NULL, PRIMARY KEY (path, fix));
    CREATE TABLE notes (
        kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key))
    """
]
_FIX = "fixes.cure, fixes.learned, fixes.worked, fixes.failed"
_FOR_A_WORD = 30
_PLAIN_ENTRIES = 2000  # failures kept although nothing was learned about them


def project_path(repository: Repository) -> Path:
    """Linked worktrees share the main checkout's store, when they can write to it."""
    state = repository.state
    if (repository.root / ".git").is_file():
        common = repository.root / (repository.answer("rev-parse", "--git-common-dir") or "")
        main = State(common.resolve().parent)
        with suppress(UserError):
            if common.name == ".git":
                main.prepare()
                state = main if os.access(main.folder, os.W_OK) else state
    state.prepare()
    return state.folder / FILE_NAME


class Store:
    """With no path, it lives in memory for one run."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._db = sqlite3.connect(path or ":memory:", timeout=30, isolation_level=None)
        try:
            self._migrate()
        except BaseException:
            self._db.close()
            raise

    @property
    def was_changed(self) -> bool:
        return self._db.total_changes > 0

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and one writer at a time."""
        self._db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._db.commit()
        except BaseException:
            self._db.rollback()
            raise

    # Failures

    def entry(self, signature: str) -> Entry | None:
        return next(iter(self._entries("WHERE signature = ?", signature)), None)

    def entries(self, *, valuable_only: bool, most: int = -1) -> list[Entry]:
        return self._entries("WHERE valuable >= ? ORDER BY used DESC LIMIT ?", valuable_only, most)

    def entries_starting(self, prefix: str) -> list[Entry]:
        return self._entries("WHERE signature >= ?1 AND signature < ?1 || 'g' LIMIT 9", prefix)

    def entries_saying(self, message: str) -> list[Entry]:
        recent = "WHERE gist = ? AND valuable = 1 AND used > ? ORDER BY used DESC LIMIT 9"
        return self._entries(recent, gist(message), time.time() - RETIRED_AFTER)

    def entries_at(self, path: str) -> list[Entry]:
        """Those with a fix or a note that were raised in this file."""
        found = self.noted_with(path)
        return [entry for entry in found if entry.place.startswith(f"{path},")]

    def entries_cured_by(self, fix: str) -> list[Entry]:
        return self._entries("WHERE signature IN (SELECT signature FROM links WHERE fix = ?)", fix)

    def search(self, text: str, *, most: int = 10) -> list[Entry]:
        """Any text will do, a pasted traceback too."""
        query = "text: (" + " OR ".join(terms := _terms(text)[-200:]) + ")"
        found = "JOIN search ON search.rowid = number WHERE search MATCH ? ORDER BY rank LIMIT ?"
        return self._entries(found, query, most) if terms else []

    def noted_with(self, text: str) -> list[Entry]:
        """Entries with a note that share a word with `text`, those with its rarest words first.

        Each word brings only its latest few. Ranking them all would grow with the store.
        """
        latest = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
        weights: dict[int, float] = {}
        for term in _terms(text)[:30]:
            rows = self._db.execute(
                latest, (f"text: {term} AND kind: worded", _FOR_A_WORD)
            ).fetchall()
            for (number,) in rows:
                weights[number] = weights.get(number, 0) + 1 / len(rows)
        since, best = (
            time.time() - RETIRED_AFTER,
            sorted(weights, key=weights.__getitem__, reverse=True),
        )
        return [
            e
            for n in best[:_FOR_A_WORD]
            for e in self._entries("WHERE number = ? AND used > ?", n, since)
        ]

    def save(self, entry: Entry) -> None:
        fixes = self.fixes_for(entry.signature)
        row = (entry.signature, gist(entry.message), json.dumps(asdict(entry)), time.time())
        (number,) = self._db.execute(
            "INSERT INTO entries (signature, gist, body, used, valuable)"
            " VALUES (?1, ?2, ?3, ?4, ?5)"
            " ON CONFLICT (signature) DO UPDATE SET gist = ?2, body = ?3, used = ?4, valuable = ?5"
            " RETURNING number",
            (*row, bool(fixes or entry.reflection)),
        ).fetchall()[0]
        cures = [line for fix in fixes for line in fix.cure.lines(20)]
        parts = [entry.message, entry.test, entry.place, entry.source, *entry.notes(), *cures]
        self._db.execute("DELETE FROM search WHERE rowid = ?", (number,))
        self._db.execute(
            "INSERT INTO search (rowid, text, kind) VALUES (?, ?, ?)",
            (number, "\n".join(parts), "worded" if entry.reflection else "plain"),
        )

    def touch(self, signature: str) -> bool:
        """Note that an entry was of use now. False if there is none."""
        used = "UPDATE entries SET used = ? WHERE signature = ?"
        return self._db.execute(used, (time.time(), signature)).rowcount > 0

    def forget_entry(self, signature: str) -> None:
        fixes = [link.fix.id for link in self.links(signature)]
        self._db.execute("DELETE FROM links WHERE signature = ?", (signature,))
        for kind in ("attempts", "import"):
            self.drop(kind, [signature])
        number = "(SELECT number FROM entries WHERE signature = ?)"
        self._db.execute(f"DELETE FROM search WHERE rowid = {number}", (signature,))
        self._db.execute("DELETE FROM entries WHERE signature = ?", (signature,))
        for fix in fixes:
            if not self.entries_cured_by(fix):
                self.forget_fix(fix)

    def trim(self) -> None:
        """Old failures that taught nothing make room. A fix or a note is never dropped."""
        plain = (
            "SELECT signature FROM entries WHERE valuable = 0 ORDER BY used DESC LIMIT -1 OFFSET ?"
        )
        for (signature,) in self._db.execute(plain, (_PLAIN_ENTRIES,)).fetchall():
            if not self.get("import", signature):
                self.forget_entry(signature)

    # Fixes

    def links(self, signature: str) -> list[Link]:
        """Newest first."""
        rows = self._db.execute(
            f"SELECT {_FIX}, test, gist FROM links JOIN fixes ON fixes.id = links.fix"
            " WHERE signature = ? ORDER BY time DESC",
            (signature,),
        )
        return [Link(_fix(*row[:4]), *row[4:]) for row in rows]

    def fixes_for(self, signature: str) -> list[Fix]:
        return list({link.fix.id: link.fix for link in self.links(signature)}.values())

    def is_own(self, fix: str) -> bool:
        """Was it seen to work here, and not only shared?"""
        return bool(self._db.execute("SELECT 1 FROM fixes WHERE id = ? AND own", (fix,)).fetchall())

    def fixes_starting(self, prefix: str) -> list[Fix]:
        query = f"SELECT {_FIX} FROM fixes WHERE id >= ?1 AND id < ?1 || 'g'"
        return [_fix(*row) for row in self._db.execute(query, (prefix,))]

    def fixes_in(self, path: str) -> list[Fix]:
        query = f"SELECT {_FIX} FROM touches JOIN fixes ON fixes.id = fix WHERE path = ?"
        return [_fix(*row) for row in self._db.execute(query, (path,))]

    def add_fix(self, fix: Fix, *, own: bool = True) -> None:
        """A fix that is known already has worked once more, if we saw it work."""
        self._db.execute(
            "INSERT INTO fixes VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE"
            " SET worked = worked + ?6, own = own | ?6, cure = iif(?6, ?2, cure)",
            (fix.id, json.dumps(asdict(fix.cure)), fix.learned, fix.worked, fix.failed, own),
        )
        touched = [(hunk.path, fix.id) for hunk in fix.cure.hunks]
        self._db.executemany("INSERT OR IGNORE INTO touches VALUES (?, ?)", touched)

    def link(self, entry: Entry, fix: str, test: str, said: str) -> None:
        row = (entry.signature, fix, test, said, time.time())
        self._db.execute("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?)", row)
        self.save(entry)

    def demote(self, fix: str) -> None:
        self._db.execute("UPDATE fixes SET failed = failed + 1 WHERE id = ?", (fix,))

    def forget_fix(self, fix: str, *, unless_own: bool = False) -> None:
        gone = self._db.execute(
            "DELETE FROM fixes WHERE id = ? AND NOT (own AND ?)", (fix, unless_own)
        )
        if gone.rowcount:
            entries = self.entries_cured_by(fix)
            self._db.execute("DELETE FROM links WHERE fix = ?", (fix,))
            self._db.execute("DELETE FROM touches WHERE fix = ?", (fix,))
            for entry in entries:
                self.save(entry)

    # Everything else, as JSON by kind and key

    def get(self, kind: str, key: str) -> Any:
        query = "SELECT value FROM notes WHERE kind = ? AND key = ?"
        row = self._db.execute(query, (kind, key)).fetchone()
        return json.loads(row[0]) if row else None

    def all(self, kind: str) -> dict[str, Any]:
        rows = self._db.execute(
            "SELECT key, value FROM notes WHERE kind = ? ORDER BY rowid", (kind,)
        )
        return {key: json.loads(value) for key, value in rows}

    def keys(self, kind: str) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM notes WHERE kind = ?", (kind,))}

    def put(self, kind: str, key: str, value: object) -> None:
        row = (kind, key, json.dumps(value))
        self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", row)

    def drop(self, kind: str, keys: Iterable[str]) -> None:
        self._db.executemany(
            "DELETE FROM notes WHERE kind = ? AND key = ?", ((kind, k) for k in keys)
        )

    # The file as a whole

    def copy_to(self, path: Path) -> None:
        self._db.execute("VACUUM INTO ?", (str(path),))

    def is_sound(self) -> bool:
        """Read everything. Damage that SQLite cannot see for itself raises."""
        if self._db.execute("PRAGMA integrity_check").fetchone()[0] != "ok":
            return False
        with closing(sqlite3.connect(":memory:")) as copy:  # this check counts as a write
            self._db.backup(copy)
            copy.execute("INSERT INTO search (search) VALUES ('integrity-check')")
        self.entries(valuable_only=False)
        self.fixes_starting("")
        self._db.execute("SELECT * FROM links LEFT JOIN touches USING (fix)").fetchall()
        for (value,) in self._db.execute("SELECT value FROM notes").fetchall():
            json.loads(value)
        return True

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        rows = self._db.execute(f"SELECT body FROM entries {condition}", values)
        return [Entry(**json.loads(body)) for (body,) in rows]

    def _migrate(self) -> None:
        self._db.execute("PRAGMA secure_delete = ON")  # what is forgotten is gone from the file
        if self._version() > len(MIGRATIONS):
            raise UserError(f"{self.path} is from a newer pytest-reflexion. Upgrade to use it.")
        if self._version() < len(MIGRATIONS):
            with self.writing():
                for script in MIGRATIONS[self._version() :]:  # another run may have been first
                    for statement in script.split(";"):
                        self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])


def _terms(text: str) -> list[str]:
    """Each word is quoted, so that none is syntax."""
    return [f'"{word}"' for word in dict.fromkeys(re.findall(r"\w{2,}", text.lower()))]


def _fix(cure: str, learned: str, worked: int, failed: int) -> Fix:
    return Fix(Cure.restore(json.loads(cure)), learned, worked, failed)
