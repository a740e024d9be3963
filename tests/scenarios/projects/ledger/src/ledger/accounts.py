"""The chart of accounts."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    ASSET = "asset"
    LIABILITY = "liability"
    EQUITY = "equity"
    INCOME = "income"
    EXPENSE = "expense"


class UnknownAccount(LookupError):
    """No account has this code."""


@dataclass(frozen=True)
class Account:
    code: str
    title: str
    kind: Kind

    @property
    def sign(self) -> int:
        """1 where a debit raises the balance, else -1."""
        return 1 if self.kind in (Kind.ASSET, Kind.EXPENSE) else -1


class Chart:
    """Accounts by code."""

    def __init__(self) -> None:
        self._accounts: dict[str, Account] = {}

    def open(self, code: str, title: str, kind: Kind) -> None:
        if code in self._accounts:
            raise ValueError(f"code {code} is taken")
        self._accounts[code] = Account(code, title, kind)

    def lookup(self, code: str) -> Account:
        if code not in self._accounts:
            raise UnknownAccount(code)
        return self._accounts[code]

    def __iter__(self) -> Iterator[Account]:
        return (self._accounts[code] for code in sorted(self._accounts))
