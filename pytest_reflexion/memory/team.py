"""Shared fixes: small files in the team's folder, named by content so that they never conflict."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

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


def take_in(store: Store, root: Path) -> Iterator[str]:
    """Bring the store up to date with the team's folder, and yield a note for each bad file."""
    present = {path.name: path for path in (root / FOLDER).glob("*.json")}
    known = store.keys("shared")
    if present.keys() == known:
        return
    with store.writing():
        for name in sorted(present.keys() - known):
            try:
                shared = _read(present[name])
            except (OSError, ValueError, RecursionError) as error:
                reason = " ".join(str(error).split("\n")[:3]).partition(" [type=")[0]
                yield f"{FOLDER}/{name} was skipped: {reason}. Restore or delete it."
            else:
                _add(store, shared)
                store.put("shared", name, shared.fix and shared.fix.id)
        # What the team has withdrawn goes, unless it was learned here too.
        fixes = store.all("shared")
        store.drop("shared", known - present.keys())
        for fix in set(fixes.values()) - {fixes.get(name) for name in present} - {None}:
            store.forget_fix(fix, unless_own=True)


def _read(path: Path) -> Shared:
    from pydantic import TypeAdapter  # slow to import, and seldom needed

    if not path.is_file() or path.stat().st_size > LARGEST_FILE:
        raise ValueError("it is not a file of at most 1 MiB")
    content = redact_all(json.loads(path.read_bytes()))
    if isinstance(content, dict) and content.get("format") not in (1, None):
        raise ValueError("it is from a newer pytest-reflexion")
    return TypeAdapter(Shared).validate_python(content)


def _add(store: Store, shared: Shared) -> None:
    if shared.fix:
        store.add_fix(shared.fix, own=False)
    for cured in shared.failures:
        entry = store.entry(cured.entry.signature) or cured.entry
        entry.reflection = cured.entry.reflection | entry.reflection
        if shared.fix:
            store.link(entry, shared.fix.id, cured.test, cured.gist)
        else:
            store.save(entry)
