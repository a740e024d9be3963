import pytest

from ledger.accounts import Kind, UnknownAccount


class TestChart:
    def test_lists_by_code(self, chart):
        assert [account.code for account in chart] == ["1000", "2000", "4000", "5000"]

    def test_code_is_used_once(self, chart):
        with pytest.raises(ValueError, match="taken"):
            chart.open("1000", "Till", Kind.ASSET)

    def test_unknown_code(self, chart):
        with pytest.raises(UnknownAccount):
            chart.lookup("9999")


def test_usual_sides(chart):
    assert chart.lookup("1000").sign == 1
    assert chart.lookup("5000").sign == 1
    assert chart.lookup("2000").sign == -1
