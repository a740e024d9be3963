import pytest

from support.shell import transit

pytestmark = pytest.mark.spawns


def test_fare_command() -> None:
    assert transit("fare", "HBR", "ZOO", "17:00") == (0, "2.95 EUR\n")


def test_bad_stop_is_reported() -> None:
    assert transit("board", "XYZ", "07:00") == (2, "no such stop: XYZ\n")
