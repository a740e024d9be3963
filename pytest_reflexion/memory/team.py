"""Shared fixes: small files in the team's folder, named by content so that they never conflict."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pytest_reflexion.errors import first_problem
from pytest_reflexion.memory.records import Entry, Fix
from pytest_reflexion.memory.store import Store
from pytest_reflexion.redact import redact_all
from pytest_reflexion.state import TEAM_FOLDER, digest, write_atomically

FOLDER = f"{TEAM_FOLDER}/fixes"
LARGEST_FILE = 2**20


@dataclass
class Cured:
    entry: Entry
    test: str
    gist: str


@dataclass
class Shared:
    format: Literal[1]
    fix: Fix | None  # None: there is only a note
    failures: list[Cured]


def share(store: Store, root: Path, fix: Fix | None, entries: list[Entry]) -> Path:
    failures = [
        Cured(entry, link.test, link.gist)
        for entry in entries
        for link in store.links(entry.signature)
        if fix and link.fix.id == fix.id
    ] or [Cured(entry, entry.test, "") for entry in entries]
    # Without the counts, so that sharing it again writes the same file.
    content = redact_all(asdict(Shared(1, fix and Fix(fix.cure, fix.learned), failures)))
    path = root / FOLDER / f"{fix.id if fix else entries[0].id}-{digest(content)[:8]}.json"
    write_atomically(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")
    return path


def take_in(store: Store, root: Path) -> list[str]:
    """Bring the store up to date with the team's folder. Return a note for each bad file."""
    notes, present = [], {}
    for path in sorted((root / FOLDER).glob("*.json")):
        try:
            content = _content(path)
        except (OSError, ValueError) as error:
            notes.append(_skipped(path, error))
        else:  # known by content, since a reviewer may have edited it
            present[hashlib.sha256(content).hexdigest()[:16]] = path, content
    if present.keys() == store.keys("shared"):
        return notes
    with store.writing():
        known = store.all("shared")
        for key in (key for key in present if key not in known):
            path, content = present[key]
            try:
                shared = _parse(content)
            except (ValueError, RecursionError) as error:
                notes.append(_skipped(path, error))
            else:
                _add(store, shared)
                store.put("shared", key, shared.fix and shared.fix.id)
        # What the team has withdrawn goes, unless it was learned here too.
        store.drop("shared", known.keys() - present.keys())
        for fix in set(known.values()) - set(store.all("shared").values()) - {None}:
            store.forget_fix(fix, unless_own=True)
    return notes


def _skipped(path: Path, error: Exception) -> str:
    return f"{FOLDER}/{path.name} was skipped: {error}. Restore or delete it."


def _content(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > LARGEST_FILE:
        raise ValueError("it is not a file of at most 1 MiB")
    return path.read_bytes()


def _parse(content: bytes) -> Shared:
    from pydantic import TypeAdapter, ValidationError  # slow to import, and seldom needed

    try:
        fields = redact_all(json.loads(content))
    except UnicodeError:
        raise ValueError("it is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON (line {error.lineno}: {error.msg})") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > 1:
        raise ValueError("it is from a newer pytest-reflexion")
    try:
        shared = TypeAdapter(Shared).validate_python(fields)
    except ValidationError as error:
        raise ValueError(first_problem(error.errors())) from None
    # A signature goes into the names of files.
    if not all(re.fullmatch("[0-9a-f]{16}", each.entry.signature) for each in shared.failures):
        raise ValueError("a failure's signature is not 16 hexadecimal digits")
    return shared


def _add(store: Store, shared: Shared) -> None:
    if shared.fix:
        store.add_fix(Fix(shared.fix.cure, shared.fix.learned), own=False)
    for cured in shared.failures:
        entry = store.entry(cured.entry.signature) or cured.entry
        entry.reflection = cured.entry.reflection | entry.reflection
        if shared.fix:
            store.link(entry, shared.fix.id, cured.test, cured.gist)
        else:
            store.save(entry)
