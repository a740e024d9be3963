"""The fiscal calendar."""

import calendar
from datetime import date


def month_end(day: date) -> date:
    """The last day of the same month.

    >>> month_end(date(2023, 4, 9))
    datetime.date(2023, 4, 30)
    """
    last = calendar.monthrange(day.year, day.month)[1]
    return day.replace(day=last)


def fiscal_quarter(day: date, first_month: int = 1) -> int:
    """Which quarter, 1 to 4, of a year that begins in `first_month`."""
    elapsed = (day.month - first_month) % 12
    return elapsed // 3 + 1
