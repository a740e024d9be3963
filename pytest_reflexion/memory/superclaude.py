"""Records of SuperClaude's `solutions_learned.jsonl` and `reflexion.jsonl`, to and from ours."""

import json
import re
from datetime import date
from typing import Any

from pytest_reflexion.memory.records import Entry, Fix
from pytest_reflexion.redact import encodable

SOLUTIONS, MISTAKES = "solutions_learned.jsonl", "reflexion.jsonl"
Record = dict[str, Any]
# For each file, their names for the fields of a reflection, where those differ from ours.
_RENAMED = {SOLUTIONS: {"why": "why_missed"}, MISTAKES: {"solution": "fix", "prevention": "rule"}}
_FIELDS = ("solution", "root_cause", "why", "prevention", "lesson")
_ERRORS = ("error", "error_message", "mistake")


def file_of(record: Record) -> str:
    return MISTAKES if "mistake" in record else SOLUTIONS


def to_entry(record: object, signature: str) -> Entry:
    """Raises ValueError for what is no record of either file."""
    if not isinstance(record, dict) or not record.keys() & {*_ERRORS, "error_type"}:
        raise ValueError('it is not an object with "error", "error_message" or "mistake"')
    kind, message = _text(record, "error_type"), _text(record, *_ERRORS)
    if kind and not message.startswith(kind):
        message = f"{kind}: {message}".strip(": ")
    test = "::".join(filter(None, [_text(record, "test_file"), _text(record, "test_name")]))
    day = re.match(r"\d{4}-\d\d-\d\d", _text(record, "date", "timestamp", "ts"))
    theirs = _RENAMED[file_of(record)]
    reflection = {name: _text(record, theirs.get(name, name)) for name in _FIELDS}
    return Entry(
        signature,
        test=test or _text(record, "task"),
        chain=[kind] if kind else [],
        message=message,
        source=_text(record, "evidence"),
        first_seen=day[0] if day else date.today().isoformat(),
        reflection={name: text for name, text in reflection.items() if text},
    )


def from_entry(entry: Entry, fix: Fix | None) -> Record:
    path, _, name = entry.test.partition("::")
    kind = entry.chain[0] if entry.chain else ""
    record = {
        "test_name": name,
        "test_file": path,
        "error_type": kind,
        "error_message": entry.message.removeprefix(f"{kind}: "),
        "traceback": f"{entry.place}\n    {entry.source}",
        "timestamp": f"{entry.first_seen}T00:00:00",
    }
    reflection = dict(entry.reflection)
    if fix:
        lines = [reflection.get("solution", ""), *fix.cure.lines()]
        reflection["solution"] = "\n".join(lines).lstrip("\n")
    return _with(record, reflection)


def updated(record: Record, entry: Entry) -> Record:
    """An imported record, with what has been noted on it since."""
    original = to_entry(record, entry.signature).reflection
    names = [name for name in _FIELDS if entry.reflection.get(name) != original.get(name)]
    return _with(record, {name: entry.reflection.get(name, "") for name in names})


def _with(record: Record, reflection: dict[str, str]) -> Record:
    theirs = _RENAMED[file_of(record)]
    return record | {theirs.get(name, name): text for name, text in reflection.items()}


def _text(record: Record, *names: str) -> str:
    """The first of these fields that says something."""
    value = next((record[name] for name in names if record.get(name)), "")
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return encodable(text).strip()
