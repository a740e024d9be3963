"""The figures of `reflexion stats`. A rate with nothing behind it is None."""

import math
from collections.abc import Callable
from datetime import date
from statistics import median

from pytest_reflexion.assignment import COMPLEXITIES
from pytest_reflexion.history import Handed, Run, Waived
from pytest_reflexion.report.view import Json
from pytest_reflexion.settings import SMALLEST_BUDGET
from pytest_reflexion.task import experiment
from pytest_reflexion.task.confidence import EXIT_CODES
from pytest_reflexion.task.ledger import Work

FEWEST_FOR_A_BUDGET = 10  # statuses that were handed over


def summarise(works: list[Work], compared: list[str] | None = None) -> Json:
    """With exactly two workflows in the history, those are compared."""
    tasks = [(work, work.task) for work in works if work.task]
    workflows = sorted({task.workflow for _, task in tasks if task.workflow})
    compared = compared or workflows
    return {
        "total": _figures(works),
        "by_week": _grouped(works, _week),
        "by_type": _grouped(works, lambda work: work.task.type if work.task else "no task"),
        "tiers": {
            tier: _success([work for work, task in tasks if task.tier == tier])
            for tier in EXIT_CODES
        },
        "budgets": {
            name: _budget([work for work, task in tasks if task.complexity == name])
            for name in COMPLEXITIES
        },
        "workflows": workflows,
        "comparison": experiment.compare(works, *compared) if len(compared) == 2 else None,
    }


def _week(work: Work) -> str:
    return date.fromtimestamp(work.began).strftime("%G-W%V")


def _grouped(works: list[Work], key: Callable[[Work], str]) -> Json:
    groups: dict[str, list[Work]] = {}
    for work in works:
        groups.setdefault(key(work), []).append(work)
    return {name: _figures(groups[name]) for name in sorted(groups)}


def _figures(works: list[Work]) -> Json:
    runs = [run for work in works for run in work.all(Run)]
    green = [reached for work in works if (reached := work.to_green)]
    worked, in_vain = sum(run.worked for run in runs), sum(run.did_not_work for run in runs)
    causes, recurrences = sum(w.causes for w in works), sum(w.recurrences for w in works)
    shares = [h.tokens / w.task.budget for w in works if w.task for h in w.all(Handed)]
    return {
        **_success([work for work in works if work.task]),
        "runs": len(runs),
        "runs_to_green": median(runs for runs, _ in green) if green else None,
        "seconds_to_green": median(seconds for _, seconds in green) if green else None,
        "false_completions_stopped": sum(work.stopped for work in works),
        "waivers": sum(waived.flags for work in works for waived in work.all(Waived)),
        "errors": causes,
        "recurred": recurrences,
        "recurrence_rate": _rate(recurrences, causes),
        "hints_offered": sum(run.offered for run in runs),
        "hints_followed": worked + in_vain,
        "hints_worked": worked,
        "share_of_budget": median(shares) if shares else None,
    }


def _success(tasks: list[Work]) -> Json:
    ended = [work.success for work in tasks if work.success is not None]
    return {
        "tasks": len(tasks),
        "ended": len(ended),
        "succeeded": sum(ended),
        "success_rate": _rate(sum(ended), len(ended)),
    }


def _budget(tasks: list[Work]) -> Json:
    """The proposal would have left nine statuses in ten uncut."""
    handed = [each for work in tasks for each in work.all(Handed)]
    uncut = sorted(each.uncut for each in handed)
    enough = len(uncut) >= FEWEST_FOR_A_BUDGET
    needed = uncut[math.ceil(0.9 * len(uncut)) - 1] if enough else None
    return {
        "budget": next((work.task.budget for work in reversed(tasks) if work.task), None),
        "statuses": len(handed),
        "median": median(each.tokens for each in handed) if handed else None,
        "largest": max((each.tokens for each in handed), default=None),
        "cut": sum(each.uncut > each.tokens for each in handed),
        "proposed": None if needed is None else max(50 * math.ceil(needed / 50), SMALLEST_BUDGET),
    }


def _rate(part: int, whole: int) -> float | None:
    return part / whole if whole else None
