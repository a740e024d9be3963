from datetime import date

import pytest

from ledger.journal import Entry, Posting, Unbalanced, transfer

DAY = date(2024, 5, 6)


def test_transfer_has_two_sides():
    entry = transfer(DAY, "Loan", debit="1000", credit="2000", cents=700)
    assert entry.postings == (Posting("1000", 700), Posting("2000", -700))


def test_one_cent_off_is_unbalanced():
    with pytest.raises(Unbalanced, match="off by 1"):
        Entry(DAY, "Typo", (Posting("1000", 701), Posting("2000", -700)))


def test_single_posting_is_refused():
    with pytest.raises(ValueError, match="two postings"):
        Entry(DAY, "Half", (Posting("1000", 0),))
