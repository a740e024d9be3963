import pytest

from transit.network import UnknownStop, find


def test_lookup() -> None:
    assert find("UNI").name == "University"
    assert find("zoo").zone == 2


def test_unknown_code() -> None:
    with pytest.raises(UnknownStop, match="no such stop"):
        find("XYZ")
