"""Entries that last as long as the process."""

from ledger.journal import Entry


class MemoryStorage:
    def __init__(self) -> None:
        self._entries: list[Entry] = []

    def append(self, entry: Entry) -> None:
        self._entries.append(entry)

    def entries(self) -> list[Entry]:
        return list(self._entries)
