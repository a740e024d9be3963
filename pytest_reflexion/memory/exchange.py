"""Import and export of SuperClaude's `solutions_learned.jsonl` and `reflexion.jsonl`.

An imported record is kept whole beside the entry made from it, so a round trip loses nothing.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from pytest_reflexion.errors import UserError
from pytest_reflexion.memory.escalate import fenced
from pytest_reflexion.memory.records import REFLECTION, Entry
from pytest_reflexion.memory.store import Store
from pytest_reflexion.redact import redact_all
from pytest_reflexion.state import digest, write_atomically

SOLUTIONS, MISTAKES = "solutions_learned.jsonl", "reflexion.jsonl"
LARGEST_FILE = 100 * 2**20
Record = dict[str, Any]
# For each file, our names for its fields.
_FIELDS = {
    SOLUTIONS: {"why_missed": "why"} | {name: name for name in REFLECTION if name != "why"},
    MISTAKES: {"fix": "solution", "rule": "prevention"},
}


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    problems: list[str] = field(default_factory=list)


def import_file(store: Store, path: Path) -> Imported:
    if path.stat().st_size > LARGEST_FILE:
        raise UserError(f"{path} is larger than 100 MiB. Split it, and import the parts.")
    result = Imported()
    repeats: Counter[str] = Counter()
    exported = {digest(record) for _, record, entry in _records(store) if entry.place}
    with store.writing():
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            if not line.strip(b"\xef\xbb\xbf \t"):
                continue
            try:
                record = redact_all(json.loads(line.decode("utf-8-sig")))
                repeats[digest(record)] += 1
                entry = _entry(record, digest(record, repeats[digest(record)])[:16])
            except (ValueError, RecursionError) as error:
                why = (
                    "it is not UTF-8"
                    if isinstance(error, UnicodeError)
                    else getattr(error, "msg", error)
                )
                result.problems.append(f"{path}:{number}: {why}")
                continue
            if digest(record) in exported or store.get("import", entry.signature):
                result.known += 1
            else:
                store.save(entry)
                store.put("import", entry.signature, record)
                result.added += 1
    return result


def export(store: Store, folder: Path) -> list[Path]:
    """Lines that the files there already hold stay, so exporting over the originals is safe."""
    lines: dict[str, list[Record]] = {SOLUTIONS: [], MISTAKES: []}
    pages: dict[str, str] = {}
    for name, record, entry in _records(store):
        lines[name].append(record)
        stem = f"{_feature(record, entry)}-{entry.first_seen}"
        page = (
            f"mistakes/{stem}.md"
            if f"mistakes/{stem}.md" not in pages
            else f"mistakes/{_feature(record, entry)}-{entry.id}-{entry.first_seen}.md"
        )
        pages[page] = _analysis(entry, store)
    written = []
    for name, records in lines.items():
        path = folder / name
        kept = path.read_bytes().splitlines() if path.exists() else []
        held = Counter(filter(None, map(_identity, kept)))
        for record in records:
            held[digest(record)] -= 1
            if held[digest(record)] < 0:
                kept.append(
                    json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace")
                )
        if kept:
            write_atomically(path, b"\n".join(kept) + b"\n")
            written.append(path)
    for page, text in pages.items():
        path = folder / page
        if not path.exists() or path.read_bytes().endswith(_SIGNED.encode()):  # never someone's own
            write_atomically(path, text)
            written.append(path)
    return written


def _identity(line: bytes) -> str | None:
    try:
        return digest(redact_all(json.loads(line.decode("utf-8-sig"))))
    except (ValueError, RecursionError):
        return None


def _file_of(record: Record) -> str:
    return MISTAKES if "mistake" in record else SOLUTIONS


def _entry(record: object, signature: str) -> Entry:
    if not isinstance(record, dict) or not record.keys() & {
        "error",
        "error_message",
        "error_type",
        "mistake",
    }:
        raise ValueError('it has none of "error", "error_message" and "mistake"')

    def text(*names: str) -> str:
        value = next((record[name] for name in names if record.get(name)), "")
        written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return written.encode(errors="replace").decode()

    kind, message = text("error_type"), text("error", "error_message", "mistake")
    if kind and not message.startswith(kind):
        message = f"{kind}: {message}".strip(": ")
    day = re.match(r"\d{4}-\d\d-\d\d", text("date", "timestamp", "ts"))
    return Entry(
        signature,
        test="::".join(filter(None, [text("test_file"), text("test_name")])) or text("task"),
        chain=[kind] if kind else [],
        message=message,
        source=text("evidence"),
        first_seen=day[0] if day else date.today().isoformat(),
        reflection={
            ours: text(theirs) for theirs, ours in _FIELDS[_file_of(record)].items() if text(theirs)
        },
    )


def _records(store: Store) -> Iterator[tuple[str, Record, Entry]]:
    imported = store.all("import")
    for signature, record in imported.items():
        if entry := store.entry(signature):
            original = _entry(record, signature).reflection
            noted = {k: v for k, v in entry.reflection.items() if original.get(k) != v}
            yield _file_of(record), record | _in_their_words(noted, _file_of(record)), entry
    for entry in reversed(store.entries(valuable_only=True)):
        if entry.signature not in imported:
            path, _, name = entry.test.partition("::")
            kind = entry.chain[0] if entry.chain else ""
            fixes = ["\n".join(link.fix.cure.lines()) for link in store.links(entry.signature)[:1]]
            solution = "\n".join(filter(None, [entry.reflection.get("solution"), *fixes]))
            record = {
                "test_name": name,
                "test_file": path,
                "error_type": kind,
                "error_message": entry.message.removeprefix(f"{kind}: "),
                "traceback": f"{entry.place}\n    {entry.source}",
                "timestamp": f"{entry.first_seen}T00:00:00",
            }
            reflection = entry.reflection | ({"solution": solution} if solution else {})
            yield SOLUTIONS, record | _in_their_words(reflection, SOLUTIONS), entry


def _in_their_words(reflection: dict[str, str], file: str) -> Record:
    theirs = {ours: name for name, ours in _FIELDS[file].items()}
    return {theirs.get(name, name): text for name, text in reflection.items()}


def _feature(record: Record, entry: Entry) -> str:
    name = str(record.get("test_name") or record.get("task") or entry.headline)
    return re.sub(r"\W+", "-", name.partition("[")[0]).strip("-")[:50] or "mistake"


_SIGNED = "\nExported by pytest-reflexion.\n"


def _analysis(entry: Entry, store: Store) -> str:
    happened = "\n".join(filter(None, [entry.test, entry.message, entry.place, entry.source]))
    sections = {"What went wrong": happened}
    sections |= {
        label: entry.reflection[name]
        for name, label in REFLECTION.items()
        if name in entry.reflection
    }
    for link in store.links(entry.signature)[:1]:
        sections["Fix applied"] = "\n".join(link.fix.cure.lines())
    body = "".join(f"\n## {title}\n\n{fenced(text)}\n" for title, text in sections.items())
    return f"# Mistake {entry.id}, {entry.first_seen}\n{body}{_SIGNED}"
