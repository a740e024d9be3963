"""Entries in a file, one JSON object to a line."""

import json
from datetime import date
from pathlib import Path

from ledger.journal import Entry, Posting


def _encode(entry: Entry) -> str:
    postings = [[posting.code, posting.cents] for posting in entry.postings]
    return json.dumps({"day": entry.day.isoformat(), "memo": entry.memo, "postings": postings})


def _decode(line: str) -> Entry:
    record = json.loads(line)
    postings = tuple(Posting(code, cents) for code, cents in record["postings"])
    return Entry(date.fromisoformat(record["day"]), record["memo"], postings)


class JsonlStorage:
    def __init__(self, path: Path) -> None:
        self._path = path

    def append(self, entry: Entry) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(_encode(entry) + "\n")

    def entries(self) -> list[Entry]:
        if not self._path.exists():
            return []
        return [_decode(line) for line in self._path.read_text("utf-8").splitlines()]
