"""Entries and the postings in them."""

from dataclasses import dataclass
from datetime import date


class Unbalanced(ValueError):
    """Debits and credits differ."""


@dataclass(frozen=True)
class Posting:
    """A debit when positive, a credit when negative."""

    code: str
    cents: int


@dataclass(frozen=True)
class Entry:
    day: date
    memo: str
    postings: tuple[Posting, ...]

    def __post_init__(self) -> None:
        if len(self.postings) < 2:
            raise ValueError("an entry needs two postings")
        gap = sum(posting.cents for posting in self.postings)
        if gap != 0:
            raise Unbalanced(f"off by {gap}")


def transfer(day: date, memo: str, *, debit: str, credit: str, cents: int) -> Entry:
    """The common entry, with one posting on each side."""
    return Entry(day, memo, (Posting(debit, cents), Posting(credit, -cents)))
