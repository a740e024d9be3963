import pytest

from ledger.amounts import format_amount, parse_amount
from tests.support.tables import csv_rows


@pytest.mark.parametrize("row", csv_rows("amounts.csv"), ids=lambda row: row["text"])
def test_parse(row):
    assert parse_amount(row["text"]) == int(row["cents"])


@pytest.mark.parametrize("text", ["", "ten", "1.234"])
def test_parse_refuses(text):
    with pytest.raises(ValueError, match="not an amount"):
        parse_amount(text)


def test_negative_has_a_minus():
    assert format_amount(-5) == "-0.05"


def test_negative_in_brackets():
    assert format_amount(-120000, brackets=True) == "(1,200.00)"
