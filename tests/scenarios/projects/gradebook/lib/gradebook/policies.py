"""Named ways to turn a student's scores into one percentage."""

from collections.abc import Callable

from gradebook.model import Kind, Score

Policy = Callable[[list[Score]], float]
REGISTRY: dict[str, Policy] = {}
WEIGHTS = {Kind.HOMEWORK: 1, Kind.QUIZ: 2, Kind.EXAM: 5}


class UnknownPolicy(LookupError):
    """No policy has that name."""


def policy(name):
    def register(function):
        if name in REGISTRY:
            raise ValueError(f"{name} is taken")
        REGISTRY[name] = function
        return function

    return register


def lookup(name: str) -> Policy:
    try:
        return REGISTRY[name]
    except KeyError:
        raise UnknownPolicy(name) from None


@policy("mean")
def mean(scores):
    return sum(s.percent for s in scores) / len(scores)


@policy("drop-lowest")
def drop_lowest(scores):
    ordered = sorted(scores, key=lambda s: s.percent)
    return mean(ordered[1:] or ordered)


@policy("weighted")
def weighted(scores):
    total = sum(WEIGHTS[s.assignment.kind] for s in scores)
    return sum(s.percent * WEIGHTS[s.assignment.kind] for s in scores) / total
