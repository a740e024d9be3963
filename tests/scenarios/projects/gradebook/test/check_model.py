import pytest

from gradebook.late import penalty
from gradebook.model import Assignment, Kind, Score


class DescribeScore:
    def should_be_a_percentage(self, quiz):
        assert Score(quiz, 17).percent == 85

    def should_not_fall_below_zero(self, quiz):
        assert Score(quiz, 1, days_late=3).percent == 0


class DescribeLateness:
    @pytest.mark.parametrize(("days", "cost"), [(-1, 0), (0, 0), (2, 10)])
    def should_cost_by_the_day(self, days, cost):
        assert penalty(days) == cost

    def should_be_capped(self):
        assert penalty(14) == 30


def should_refuse_an_assignment_without_points():
    with pytest.raises(ValueError, match="must be positive"):
        Assignment("Survey", Kind.HOMEWORK, 0)
