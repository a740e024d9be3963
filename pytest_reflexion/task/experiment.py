"""Compare two labelled workflows, with 95% intervals."""

import math
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

from pytest_reflexion.history import Handed
from pytest_reflexion.report.view import Json
from pytest_reflexion.task.ledger import Work

FEWEST = 5  # ended tasks of each workflow
_Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """0 where the interval holds zero."""
        return (self.low > 0) - (self.high < 0)


def compare(works: list[Work], first: str, second: str) -> Json:
    arms = [
        [w for w in works if w.task and w.task.workflow == name and w.success is not None]
        for name in (first, second)
    ]
    rates = [wilson(sum(bool(work.success) for work in arm), len(arm)) for arm in arms]
    # A task that was given up early is quick and cheap, and no credit to its workflow.
    seconds = [[work.seconds or 0 for work in arm if work.success] for arm in arms]
    handed = [[work.all(Handed) for work in arm if work.success] for arm in arms]
    tokens = [[float(sum(h.tokens for h in each)) for each in arm if each] for arm in handed]
    measures = {
        "success": (*rates, newcombe(*rates)),
        "seconds": (*map(mean, seconds), welch(*seconds)),
        "tokens": (*map(mean, tokens), welch(*tokens)),
    }
    differences = {name: difference for name, (_, _, difference) in measures.items()}
    winner, why = _recommend((first, second), min(map(len, arms)), differences)
    return {
        "workflows": [first, second],
        "tasks": [len(arm) for arm in arms],
        **{name: [e and e._asdict() for e in estimates] for name, estimates in measures.items()},
        "winner": winner,
        "recommendation": why,
    }


def _recommend(
    names: tuple[str, str], fewest: int, differences: dict[str, Estimate | None]
) -> tuple[str | None, str]:
    success = differences["success"]
    if fewest < FEWEST or not success:
        return None, f"There is too little data: each workflow needs {FEWEST} ended tasks."
    if success.sign:
        return names[success.sign < 0], f"Use {names[success.sign < 0]}: it succeeds more often."
    for measure, merit in (("seconds", "is quicker"), ("tokens", "takes fewer tokens")):
        cost = differences[measure]
        if cost and cost.sign and cost.sign * success.value <= 0:
            winner = names[cost.sign > 0]
            return winner, f"Use {winner}: it {merit}, and has succeeded no less often."
    return None, "There is too little data to tell them apart."


def wilson(successes: int, trials: int) -> Estimate | None:
    if not trials:
        return None
    rate, pull = successes / trials, _Z**2 / trials
    centre = (rate + pull / 2) / (1 + pull)
    margin = _Z * math.sqrt((rate * (1 - rate) + pull / 4) / trials) / (1 + pull)
    return Estimate(rate, max(centre - margin, 0), min(centre + margin, 1))


def newcombe(a: Estimate | None, b: Estimate | None) -> Estimate | None:
    """The difference of two rates, from their Wilson intervals."""
    if not (a and b):
        return None
    below = math.hypot(a.value - a.low, b.high - b.value)
    above = math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(a.value - b.value, a.value - b.value - below, a.value - b.value + above)


def mean(sample: list[float]) -> Estimate | None:
    if len(sample) < FEWEST:
        return None
    return _student(fmean(sample), variance(sample) / len(sample), len(sample) - 1)


def welch(a: list[float], b: list[float]) -> Estimate | None:
    if min(len(a), len(b)) < FEWEST:
        return None
    spread_a, spread_b = variance(a) / len(a), variance(b) / len(b)
    shares = spread_a**2 / (len(a) - 1) + spread_b**2 / (len(b) - 1)
    freedom = (spread_a + spread_b) ** 2 / shares if shares else math.inf
    return _student(fmean(a) - fmean(b), spread_a + spread_b, freedom)


def _student(value: float, spread: float, freedom: float) -> Estimate:
    # The standard library has no t distribution. From 4 degrees, this series is within 0.01 of it.
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    quantile = _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))
    return Estimate(
        value, value - quantile * math.sqrt(spread), value + quantile * math.sqrt(spread)
    )
