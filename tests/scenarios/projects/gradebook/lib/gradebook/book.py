"""The scores of one course."""

from contextlib import contextmanager

from gradebook import policies
from gradebook.model import Score


class Gradebook:
    def __init__(self, course: str, policy: str = "mean") -> None:
        self.course = course
        self.policy = policy
        self._scores: dict[str, list[Score]] = {}
        self._listeners: list = []

    @property
    def students(self) -> list[str]:
        return sorted(self._scores)

    def subscribe(self, listener):
        self._listeners.append(listener)

    def record(self, student: str, score: Score) -> None:
        if score.points < 0:
            raise ValueError("points cannot be negative")
        self._scores.setdefault(student, []).append(score)
        for listener in self._listeners:
            listener(student, score)

    def counted(self, student: str) -> list[Score]:
        return [s for s in self._scores[student] if not s.excused]

    def final(self, student: str) -> float:
        scores = self.counted(student)
        if not scores:
            return 0.0
        return round(policies.lookup(self.policy)(scores), 1)

    def withdraw(self, student):
        self._scores.pop(student)

    @contextmanager
    def batch(self):
        """Keep everything that is recorded in the block, or nothing."""
        saved = {name: list(scores) for name, scores in self._scores.items()}
        try:
            yield self
        except Exception:
            self._scores = saved
            raise
