"""A chart and a store of entries, kept consistent."""

from datetime import date

from ledger.accounts import Chart
from ledger.journal import Entry, Posting
from ledger.storage import Storage


class PeriodClosed(ValueError):
    """The entry is dated in a period that can no longer change."""


class Book:
    def __init__(self, chart: Chart, storage: Storage) -> None:
        self.chart = chart
        self._storage = storage
        self._closed = date.min

    def post(self, entry: Entry) -> None:
        if entry.day <= self._closed:
            raise PeriodClosed(f"closed through {self._closed}")
        for posting in entry.postings:
            self.chart.lookup(posting.code)
        self._storage.append(entry)

    def close_through(self, day: date) -> None:
        """Refuse entries up to this day. A closed period never reopens."""
        self._closed = max(self._closed, day)

    def reverse(self, entry: Entry, day: date) -> Entry:
        mirrored = tuple(Posting(p.code, -p.cents) for p in entry.postings)
        reversal = Entry(day, f"Reversal of {entry.memo}", mirrored)
        self.post(reversal)
        return reversal

    def balance(self, code: str, *, as_of: date = date.max) -> int:
        """The balance on the account's usual side, at the end of a day."""
        account = self.chart.lookup(code)
        entries = [entry for entry in self._storage.entries() if entry.day <= as_of]
        total = sum(p.cents for entry in entries for p in entry.postings if p.code == code)
        return total * account.sign
