from datetime import date

import pytest

from ledger.accounts import UnknownAccount
from ledger.book import PeriodClosed
from ledger.journal import transfer
from tests.support.builders import rent, sale


def test_balances_follow_the_usual_side(book):
    book.post(sale(90000))
    book.post(rent())
    assert book.balance("1000") == 10000
    assert book.balance("4000") == 90000


def test_balance_includes_the_day_itself(book):
    book.post(sale())
    book.post(sale(day=date(2024, 2, 1)))
    assert book.balance("4000", as_of=date(2024, 1, 31)) == 5000


def test_last_closed_day_is_refused(book):
    book.close_through(date(2024, 1, 31))
    with pytest.raises(PeriodClosed):
        book.post(sale())


def test_unknown_account_posts_nothing(book):
    stray = transfer(date(2024, 1, 5), "Stray", debit="1000", credit="9999", cents=1)
    with pytest.raises(UnknownAccount):
        book.post(stray)
    assert book.balance("1000") == 0
