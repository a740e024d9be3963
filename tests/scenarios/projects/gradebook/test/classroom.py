"""Shared fixtures."""

import json
from pathlib import Path

import pytest

from gradebook.book import Gradebook
from gradebook.model import Assignment, Kind, Score

SNAPSHOTS = Path(__file__).parent / "snapshots"


@pytest.fixture
def quiz():
    return Assignment("Fractions", Kind.QUIZ, 20)


@pytest.fixture
def book(quiz):
    exam = Assignment("Final", Kind.EXAM)
    made = Gradebook("Algebra")
    made.record("alice", Score(quiz, 19))
    made.record("alice", Score(exam, 88))
    made.record("bob", Score(quiz, 4, excused=True))
    made.record("bob", Score(exam, 84, days_late=2))
    return made


@pytest.fixture(params=["mean", "drop-lowest", "weighted"])
def policy_name(request):
    return request.param


@pytest.fixture
def stored():
    def load(name):
        return json.loads((SNAPSHOTS / f"{name}.json").read_text(encoding="utf-8"))

    return load
