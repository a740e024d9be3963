"""The things that a gradebook records."""

from dataclasses import dataclass
from enum import Enum

from gradebook.late import penalty


class Kind(Enum):
    HOMEWORK = "homework"
    QUIZ = "quiz"
    EXAM = "exam"


@dataclass(frozen=True)
class Assignment:
    title: str
    kind: Kind
    out_of: int = 100

    def __post_init__(self) -> None:
        if self.out_of <= 0:
            raise ValueError("out_of must be positive")


@dataclass(frozen=True)
class Score:
    assignment: Assignment
    points: float
    days_late: int = 0
    excused: bool = False

    @property
    def percent(self) -> float:
        raw = 100 * self.points / self.assignment.out_of
        return max(0.0, raw - penalty(self.days_late))
