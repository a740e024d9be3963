import pytest

from support.files import expected
from transit.fares import tariff

ROWS = [line.split(",") for line in expected("fares.csv").splitlines()]


@pytest.mark.parametrize(("start", "end", "at", "cents"), ROWS)
def test_published_fares(start: str, end: str, at: str, cents: str) -> None:
    assert tariff.fare(start, end, int(at)) == int(cents)


def test_child_pays_half_down_to_five_cents() -> None:
    assert tariff.child_fare(255) == 125


def test_price_tag() -> None:
    assert tariff.price_tag(320) == "3.20 EUR"
