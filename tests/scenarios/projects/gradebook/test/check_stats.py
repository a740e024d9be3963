import pytest

from gradebook import stats


def should_take_the_middle_value():
    assert stats.median([91, 55, 72]) == 72


def should_average_the_middle_pair():
    assert stats.median([55, 71, 74, 91]) == pytest.approx(72.5)


def should_measure_the_spread():
    assert stats.spread([55, 91, 72]) == 36


def should_let_ties_share_a_place():
    assert stats.rank(88, [95, 88, 88, 61]) == 2
