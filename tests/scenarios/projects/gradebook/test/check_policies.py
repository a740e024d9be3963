import pytest

from gradebook import policies
from gradebook.model import Score


def should_leave_a_single_score_alone(policy_name, quiz):
    assert policies.lookup(policy_name)([Score(quiz, 15)]) == 75


def should_drop_the_lowest(book):
    assert policies.drop_lowest(book.counted("alice")) == 95


def should_weigh_exams_most(book):
    assert policies.weighted(book.counted("alice")) == 90


def should_refuse_an_unknown_name():
    with pytest.raises(policies.UnknownPolicy):
        policies.lookup("lottery")


def should_refuse_a_name_twice():
    with pytest.raises(ValueError, match="taken"):
        policies.policy("mean")(max)
