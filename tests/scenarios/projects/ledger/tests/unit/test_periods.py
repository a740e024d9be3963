import unittest
from datetime import date

import pytest

from ledger.periods import fiscal_quarter, month_end
from tests.support.tables import json_rows


@pytest.mark.parametrize("row", json_rows("quarters.json"), ids=lambda row: row["day"])
def test_quarter(row):
    day = date.fromisoformat(row["day"])
    assert fiscal_quarter(day, first_month=row["first_month"]) == row["quarter"]


class MonthEndTest(unittest.TestCase):
    def test_february(self):
        for year, last in [(2023, 28), (2024, 29), (2100, 28)]:
            with self.subTest(year=year):
                self.assertEqual(month_end(date(year, 2, 1)).day, last)
