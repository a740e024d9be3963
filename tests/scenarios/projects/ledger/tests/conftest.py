import pytest

from ledger.accounts import Chart, Kind
from ledger.book import Book
from ledger.storage.memory import MemoryStorage

pytest.register_assert_rewrite("tests.support.contracts")


@pytest.fixture
def chart():
    accounts = Chart()
    accounts.open("4000", "Sales", Kind.INCOME)
    accounts.open("1000", "Bank", Kind.ASSET)
    accounts.open("2000", "Loan", Kind.LIABILITY)
    accounts.open("5000", "Rent", Kind.EXPENSE)
    return accounts


@pytest.fixture
def book(chart):
    return Book(chart, MemoryStorage())
