"""A prepaid card, for one day's travel."""

from transit.fares.tariff import fare

DAILY_CAP = 700
TRANSFER_MINUTES = 45


class LowBalance(Exception):
    """The card cannot pay for the ride."""


class Card:
    def __init__(self, balance: int = 0) -> None:
        self.balance = balance
        self.spent = 0
        self.paid_at: int | None = None

    def top_up(self, cents: int) -> None:
        if cents <= 0:
            raise ValueError("a top-up must be positive")
        self.balance += cents

    def tap(self, start: str, end: str, at: int) -> int:
        if self.paid_at is not None and at - self.paid_at <= TRANSFER_MINUTES:
            return 0
        due = min(fare(start, end, at), DAILY_CAP - self.spent)
        if due > self.balance:
            raise LowBalance(f"{due - self.balance} cents short")
        self.balance -= due
        self.spent += due
        self.paid_at = at
        return due
