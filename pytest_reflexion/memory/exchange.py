"""Import and export of SuperClaude's files.

An imported record is kept whole beside the entry made from it, so a round trip loses nothing.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pytest_reflexion.errors import UserError
from pytest_reflexion.markup import fenced
from pytest_reflexion.memory import superclaude
from pytest_reflexion.memory.records import REFLECTION, Entry, Fix
from pytest_reflexion.memory.store import Store
from pytest_reflexion.memory.superclaude import MISTAKES, SOLUTIONS, Record
from pytest_reflexion.redact import known_secrets, redact, redact_all
from pytest_reflexion.state import digest, write_atomically

LARGEST_FILE = 100 * 2**20
_SIGNED = "\nExported by pytest-reflexion.\n"


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    problems: list[str] = field(default_factory=list)


def import_files(store: Store, paths: list[Path]) -> Imported:
    """A bad line is reported, and the rest is read. A file that cannot be read stops it all."""
    result, secrets = Imported(), known_secrets()
    with store.writing():
        imported = {digest(record) for record in store.all("import").values()}
        ours = {digest(record) for record, _ in _records(store)} - imported
        for path in paths:
            repeats: Counter[str] = Counter()  # equal lines are separate records
            for number, line in _lines(path):
                try:
                    record = redact_all(_parse(line), secrets)
                    repeats[identity := digest(record)] += 1
                    entry = superclaude.to_entry(record, digest(record, repeats[identity])[:16])
                except (ValueError, RecursionError) as error:
                    result.problems.append(f"{path}:{number}: {error}")
                    continue
                if identity in ours or store.get("import", entry.signature):
                    result.known += 1
                else:
                    store.save(entry)
                    store.put("import", entry.signature, record)
                    result.added += 1
    return result


def export(store: Store, folder: Path) -> list[Path]:
    """What the folder holds already stays, so exporting over the originals is safe."""
    records, written = list(_records(store)), []
    for name in (SOLUTIONS, MISTAKES):
        if belonging := [record for record, _ in records if superclaude.file_of(record) == name]:
            _extend(folder / name, belonging)
            written.append(folder / name)
    taken = set(written)
    for record, entry in records:
        feature = _slug(str(record.get("test_name") or record.get("task") or entry.headline))
        names = (feature, f"{feature}-{_slug(entry.id)}")
        pages = (folder / "mistakes" / f"{name}-{_slug(entry.first_seen)}.md" for name in names)
        if page := next((page for page in pages if page not in taken and _is_ours(page)), None):
            write_atomically(page, redact(_analysis(entry, _newest_fix(store, entry))))
            written.append(page)
            taken.add(page)
    return written


def _records(store: Store) -> Iterator[tuple[Record, Entry]]:
    imported = store.all("import")
    for signature, record in imported.items():
        if entry := store.entry(signature):
            yield superclaude.updated(record, entry), entry
    for entry in reversed(store.entries(valuable_only=True)):
        if entry.signature not in imported:
            yield superclaude.from_entry(entry, _newest_fix(store, entry)), entry


def _newest_fix(store: Store, entry: Entry) -> Fix | None:
    return next(iter(store.fixes_for(entry.signature)), None)


def _lines(path: Path) -> list[tuple[int, bytes]]:
    """Those that are not blank, with their numbers."""
    if path.stat().st_size > LARGEST_FILE:
        raise UserError(f"{path} is larger than 100 MiB. Split it, and import the parts.")
    content = path.read_bytes()
    if not (encoding := json.detect_encoding(content)).startswith("utf-8"):
        content = content.decode(encoding, "replace").encode()
    # Files that were joined have a byte order mark at each seam.
    lines = (line.removeprefix(b"\xef\xbb\xbf") for line in content.splitlines())
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def _parse(line: bytes) -> object:
    try:
        return json.loads(line.decode())
    except UnicodeError:
        raise ValueError("it is not UTF-8. Save the file as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not one JSON object (column {error.colno}: {error.msg})") from None


def _extend(path: Path, records: list[Record]) -> None:
    lines, secrets = [line for _, line in _lines(path)] if path.exists() else [], known_secrets()
    held: Counter[str] = Counter()
    for line in lines:
        with suppress(ValueError, RecursionError):
            held[digest(redact_all(_parse(line), secrets))] += 1
    for record in redact_all(records, secrets):
        held[digest(record)] -= 1
        if held[digest(record)] < 0:
            lines.append(json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace"))
    write_atomically(path, b"\n".join(lines) + b"\n")


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.partition("[")[0])[:50].strip("-") or "mistake"


def _is_ours(page: Path) -> bool:
    return not page.exists() or page.read_text("utf-8", "replace").endswith(_SIGNED)


def _analysis(entry: Entry, fix: Fix | None) -> str:
    happened = filter(None, [entry.test, entry.message, entry.place, entry.source])
    sections = {"What went wrong": "\n".join(happened)}
    sections |= {label: entry.reflection.get(name, "") for name, label in REFLECTION.items()}
    sections["Fix applied"] = "\n".join(fix.cure.lines()) if fix else ""
    body = "".join(f"\n## {title}\n\n{fenced(text)}\n" for title, text in sections.items() if text)
    return f"# Mistake {entry.id}, {entry.first_seen}\n{body}{_SIGNED}"
