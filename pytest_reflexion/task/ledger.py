"""The history, sorted into pieces of work. What was not observed is None."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from pytest_reflexion import history
from pytest_reflexion.history import Abandoned, Assessed, Claimed, Handed, Run, SelfChecked, Waived

_Kind = TypeVar("_Kind")


@dataclass
class Work:
    """A task. With none, the events up to the next complete verdict."""

    events: list[history.Event] = field(default_factory=list)
    causes: int = 0  # failures that began in it
    recurrences: int = 0  # those among them that had been cured before

    def all(self, kind: type[_Kind]) -> list[_Kind]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def task(self) -> Assessed | None:
        """As it was last assessed."""
        return next(reversed(self.all(Assessed)), None)

    @property
    def began(self) -> float:
        return self.events[0].time

    @property
    def ending(self) -> history.Event | None:
        closing: list[history.Event] = [check for check in self.all(SelfChecked) if check.complete]
        return next(iter(closing or self.all(Abandoned)), None)

    @property
    def success(self) -> bool | None:
        return isinstance(self.ending, SelfChecked) if self.ending else None

    @property
    def seconds(self) -> float | None:
        return self.ending.time - self.began if self.ending else None

    @property
    def to_green(self) -> tuple[int, float] | None:
        """Runs and seconds, up to the first complete verdict on any work."""
        green = next(filter(_is_green, self.events), None)
        runs = [run for run in self.all(Run) if green and run.edited and run.time <= green.time]
        # With no task, the start is known only where a run was red.
        if not (green and runs) or (not self.task and runs[0] is green):
            return None
        return len(runs), green.time - (self.began if self.task else runs[0].time)

    @property
    def stopped(self) -> int:
        """False completions. The gate, the hook and `done` may each refuse the same one."""
        trees = {run.tree for run in self.all(Run) if run.shortcut}
        trees |= {claim.tree for claim in self.all(Claimed) if claim.refused}
        return len(trees | {check.tree for check in self.all(SelfChecked) if not check.complete})

    def metrics(self) -> dict[str, object]:
        """A line of workflow_metrics.jsonl."""
        first, last = self.all(Assessed)[0], self.all(Assessed)[-1]
        checks = self.all(SelfChecked)
        read = [claim.red_flags for claim in self.all(Claimed) if claim.red_flags is not None]
        return {
            "timestamp": datetime.fromtimestamp(self.began, UTC).isoformat(timespec="microseconds"),
            "task_type": last.type,
            "complexity": last.complexity,
            "workflow_id": last.workflow,
            "confidence_initial": first.score,
            "confidence_final": last.score,
            "self_check_triggered": bool(checks),
            "evidence_provided": checks[-1].evidence if checks else None,
            "hallucination_detected": any(read) if read else None,
            "tokens_used": max((handed.tokens for handed in self.all(Handed)), default=None),
            "tokens_budget": last.budget,
            "success": self.success,
            "time_ms": None if self.seconds is None else round(1000 * self.seconds),
        }


def sort(events: list[history.Event]) -> list[Work]:
    works: dict[object, Work] = {}
    streak, red, cured = 0, set[str](), set[str]()
    for event in events:
        work = works.setdefault(event.task or streak, Work())
        work.events.append(event)
        streak += event.task is not None or _is_green(event)
        if isinstance(event, Run):
            begun = set(event.causes) - red
            work.causes += len(begun)
            work.recurrences += len(begun & cured)
            # A run of some tests says nothing of the failures that it lacks.
            gone = red - set(event.causes) if event.verdict else set()
            red, cured = (red | begun) - gone, cured | gone
    return list(works.values())


def _is_green(event: history.Event) -> bool:
    if isinstance(event, Run):
        return event.verdict == "complete" and (event.edited or not event.task)
    return isinstance(event, Waived) and event.complete
