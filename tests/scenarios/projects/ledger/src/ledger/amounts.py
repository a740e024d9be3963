"""Amounts are whole cents, so that sums are exact."""

import re

_AMOUNT = re.compile(r"(-?)(\d+)(?:\.(\d{1,2}))?")


def parse_amount(text: str) -> int:
    """Read a decimal amount.

    >>> parse_amount("12.34")
    1234
    """
    match = _AMOUNT.fullmatch(text.strip())
    if match is None:
        raise ValueError(f"not an amount: {text!r}")
    sign, units, fraction = match.groups(default="")
    cents = int(units) * 100 + int(fraction.ljust(2, "0"))
    return -cents if sign else cents


def format_amount(cents: int, *, brackets: bool = False) -> str:
    """Write an amount for people.

    >>> format_amount(123456)
    '1,234.56'
    """
    units, fraction = divmod(abs(cents), 100)
    text = f"{units:,}.{fraction:02}"
    if cents >= 0:
        return text
    return f"({text})" if brackets else f"-{text}"


def spread(cents: int, months: int) -> list[int]:
    """Divide a prepaid cost over some months. The early ones carry the odd cents.

    >>> spread(900, 3)
    [300, 300, 300]
    >>> spread(1001, 3)
    [334, 334, 333]
    """
    share, odd = divmod(cents, months)
    return [share + (month < odd) for month in range(months)]
