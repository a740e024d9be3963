"""What is going on in one checkout: the tests that are red, and the runs that were green."""

import time
from dataclasses import asdict, dataclass, field
from itertools import takewhile
from typing import Any

from pytest_reflexion.memory.records import Cure, gist
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import Failure

_MOST_EPISODES = 500
_MOST_RUNS = 6
_FORGOTTEN_AFTER = 30 * 86400


@dataclass
class Stage:
    """A test's time with one failure. Snapshots are given by id."""

    failure: Failure
    first: str
    plateau: str  # since this snapshot the message has stayed the same
    last: str
    gist: str  # of the latest message
    following: str | None = None  # the first snapshot with another failure
    attempts: list[Cure] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)  # known fixes that were shown

    @classmethod
    def begin(cls, failure: Failure, snapshot: str) -> "Stage":
        return cls(failure, snapshot, snapshot, snapshot, gist(failure.message))


@dataclass
class Episode:
    """From a test's first red run until it passes."""

    stages: list[Stage]
    began: float
    seen: float
    strikes: int = 1  # red runs in a row with no progress
    trees: list[str] = field(default_factory=list)  # the latest snapshots, to notice a loop

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Episode":
        episode = cls(**fields)
        episode.stages = [Stage(**stage) for stage in fields["stages"]]
        for stage, stored in zip(episode.stages, fields["stages"], strict=True):
            stage.failure = Failure.restore(stored["failure"])
            stage.attempts = [Cure.restore(cure) for cure in stored["attempts"]]
        return episode

    @property
    def stage(self) -> Stage:
        """The present one."""
        return self.stages[-1]

    @property
    def is_loop(self) -> bool:
        return self.trees[-1] in self.trees[:-1]

    @property
    def snapshots(self) -> set[str]:
        return {
            name for s in self.stages for name in (s.first, s.plateau, s.last, s.following) if name
        }


@dataclass
class PastRun:
    snapshot: str
    time: float
    branch: str | None
    head: str | None
    folder: str
    passed: list[str]  # the keys of the tests that passed in every case that ran
    whole: bool
    red: bool = False


class Journal:
    """Worktrees share a store, so this part of it is kept by checkout."""

    def __init__(self, store: Store, checkout: str) -> None:
        self._store, self._checkout = store, checkout
        self._kind = f"episode:{checkout}"
        self._stored = store.all(self._kind)
        self.episodes = {test: Episode.restore(fields) for test, fields in self._stored.items()}
        self.runs = [PastRun(**fields) for fields in store.get("runs", checkout) or []]

    def last_green(self, key: str) -> PastRun | None:
        return next((run for run in reversed(self.runs) if key in run.passed), None)

    def is_loop(self, snapshot: str) -> bool:
        """Were we here before, with other trees and no green run in between?"""
        streak = list(takewhile(lambda run: run.red, reversed(self.runs[-_MOST_RUNS:])))
        return any(run.snapshot == snapshot for run in streak[1:])

    def add(self, run: PastRun) -> None:
        """Keep the latest runs, and an older one while it is the last that saw a red test pass."""
        if self.runs and self.runs[-1].snapshot == run.snapshot:
            run.passed = sorted({*self.runs.pop().passed, *run.passed})
        self.runs.append(run)
        red = {episode.stage.failure.key for episode in self.episodes.values()}
        witnesses = [self.last_green(key) for key in list(red)[:50]]
        older = [past for past in self.runs[:-_MOST_RUNS] if any(past is w for w in witnesses)]
        self.runs = older[-_MOST_RUNS:] + self.runs[-_MOST_RUNS:]

    def save(self) -> set[str]:
        """Return the snapshots that this or any other checkout still needs."""
        recent = sorted(self.episodes.items(), key=lambda pair: -pair[1].seen)[:_MOST_EPISODES]
        self.episodes = {t: e for t, e in recent if e.seen > time.time() - _FORGOTTEN_AFTER}
        self._store.drop(self._kind, self._stored.keys() - self.episodes.keys())
        for test, episode in self.episodes.items():
            if self._stored.get(test, {}).get("seen") != episode.seen:
                self._store.put(self._kind, test, asdict(episode))
        self._store.put("runs", self._checkout, [vars(run) for run in self.runs])
        needed = {run.snapshot for run in self.runs}.union(
            *(e.snapshots for e in self.episodes.values())
        )
        self._store.put("needs", self._checkout, [time.time(), sorted(needed)])
        for checkout, (when, names) in self._store.all("needs").items():
            if when > time.time() - _FORGOTTEN_AFTER:
                needed.update(names)
            else:  # a worktree that is long gone
                self._store.drop(f"episode:{checkout}", self._store.keys(f"episode:{checkout}"))
                self._store.drop("runs", [checkout])
                self._store.drop("needs", [checkout])
        return needed
