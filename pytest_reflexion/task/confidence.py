"""How well a task is understood before the work: a score, with the reason for each point."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from pytest_reflexion.assignment import Task
from pytest_reflexion.flags import some
from pytest_reflexion.task.lookalikes import Lookalike
from pytest_reflexion.task.references import Resolver


class Check(NamedTuple):
    weight: int
    claim: str
    question: str


CHECKS = {
    "unique": Check(25, "nothing like it exists", "Does something like this exist already?"),
    "fits": Check(25, "it fits the architecture", "Where in the design does this belong?"),
    "docs": Check(20, "official docs were read", "Which docs say how it should behave?"),
    "example": Check(15, "a working reference was found", "Is there working code to follow?"),
    "root-cause": Check(15, "the root cause is known", "What exactly goes wrong, and where?"),
}
APPLICABLE = {
    "bugfix": ("unique", "fits", "docs", "example", "root-cause"),
    "feature": ("unique", "fits", "docs", "example"),
    "refactor": ("unique", "fits"),
    "test": ("unique", "fits"),
    "docs": ("unique", "docs"),
    "chore": ("fits", "docs"),
    "typo": (),
}
EXIT_CODES = {"go": 0, "options": 3, "stop": 4}  # 1 is an error, and 2 a bad command line


@dataclass(frozen=True)
class Point:
    check: str
    weight: int
    earned: int
    reason: str


@dataclass(frozen=True)
class Confidence:
    score: int
    tier: str
    assessor: str  # the one whose score decides
    points: list[Point]
    scores: dict[str, int]
    ask: list[str]


def assess(task: Task, resolver: Resolver, lookalikes: list[Lookalike]) -> Confidence:
    """Where several have assessed the task, the lowest score decides."""
    points = {
        assessor: [
            _point(name, task, answers, resolver, lookalikes) for name in APPLICABLE[task.type]
        ]
        for assessor, answers in (task.answers or {"": {}}).items()
    }
    scores = {assessor: _score(each) for assessor, each in points.items()}
    lowest = min(scores, key=scores.__getitem__)
    score = scores[lowest]
    tier = "stop" if score < 70 or task.open_questions else "options" if score < 90 else "go"
    ask = [f"{question.id}: {question.text}" for question in task.open_questions]
    ask += [CHECKS[point.check].question for point in points[lowest] if not point.earned]
    return Confidence(score, tier, lowest, points[lowest], scores, ask if tier != "go" else [])


def _score(points: list[Point]) -> int:
    possible = sum(point.weight for point in points)
    return 100 * sum(point.earned for point in points) // possible if possible else 100


def _point(
    name: str, task: Task, answers: dict[str, str], resolver: Resolver, lookalikes: list[Lookalike]
) -> Point:
    answer, weight = answers.get(name), CHECKS[name].weight
    references = resolver.resolve(answer or "")
    # The code that a bug is in resembles the task, and is named in the root cause.
    said = " ".join(answers.values()) if task.type == "bugfix" else answer or ""
    unseen = [
        str(each)
        for each in lookalikes
        if name == "unique" and not re.search(rf"\b{each.name}\b", said)
        if each.path not in resolver.resolve(said).files
    ]
    similar = f"the repository has {some(unseen)}" if unseen else ""
    if not answer:
        reason = "; ".join(filter(None, [f"not answered: --{name} REF", similar]))
    elif references.missing:
        reason = f"{some(references.missing)} cannot be found"
    elif not references.found:
        reason = "the answer names no file, symbol, test, commit or link"
    elif similar:
        reason = f"{similar}; say why that will not do"
    else:
        return Point(name, weight, weight, some(references.found))
    return Point(name, weight, 0, reason)
