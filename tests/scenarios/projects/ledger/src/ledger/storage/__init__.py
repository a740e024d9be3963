"""Where entries are kept."""

from typing import Protocol

from ledger.journal import Entry


class Storage(Protocol):
    def append(self, entry: Entry) -> None:
        """Keep one more entry."""

    def entries(self) -> list[Entry]:
        """All entries, in the order they came."""
