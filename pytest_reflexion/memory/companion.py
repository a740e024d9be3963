"""The memory's part in a run: it learns from the results, and advises on the failures."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from itertools import islice
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.errors import UserError
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Flag, Hint
from pytest_reflexion.memory import damage, leads, personal
from pytest_reflexion.memory.advise import Adviser
from pytest_reflexion.memory.episodes import Journal, PastRun
from pytest_reflexion.memory.escalate import close_report
from pytest_reflexion.memory.honesty import honest_passes
from pytest_reflexion.memory.keeper import Keeper
from pytest_reflexion.memory.learn import Learner, is_cured
from pytest_reflexion.memory.records import ID_LENGTH, Entry
from pytest_reflexion.memory.snapshots import Album
from pytest_reflexion.observation import Failure, Observation, by_cause
from pytest_reflexion.redact import known_secrets, redact

_MOST_CAPTURED = 500  # causes in one run


@dataclass
class Advice:
    entries: dict[object, str] = field(default_factory=dict)  # ids, by cause
    hints: dict[object, list[Hint]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    offered: int = 0  # known fixes that are shown for the first time in their episode
    followed: dict[str, bool] = field(default_factory=dict)  # whether each one worked


class Companion:
    def __init__(self, keeper: Keeper, change: Change, start: Path) -> None:
        self.keeper, self._change, self._root = keeper, change, change.repository.root
        inside = start.is_relative_to(self._root)
        self._folder = (start.relative_to(self._root) if inside else start).as_posix()
        self._advice = Advice(notes=keeper.notes)
        self._album: Album | None = None

    def prepare(self) -> None:
        self.keeper.attempt(self._prepare)

    def cured(self, run: Observation) -> list[str]:
        return [test for test in self.keeper.watched if is_cured(test, run)]

    def review(self, evidence: Evidence, flags: list[Flag]) -> Advice:
        # Against another copy of the code, a pass or a failure says nothing about this tree.
        if self._album and not evidence.stale_copies:
            self.keeper.attempt(lambda: self._review(evidence, flags))
            self.keeper.attempt(lambda: self._match_by_meaning(evidence.run))
        self.keeper.close()
        safe = cache(partial(redact, secrets=known_secrets()))
        for hints in self._advice.hints.values():
            hints[:] = [Hint(hint.kind, safe(hint.text)) for hint in hints]
        return self._advice

    def _prepare(self) -> None:
        album = Album(self.keeper.store, self._change, self._folder)
        album.prepare()
        repository = self._change.repository
        self._branch, self._head = repository.branch(), repository.commit("HEAD")
        self._album = album

    def _review(self, evidence: Evidence, flags: list[Flag]) -> None:
        if self._album and self._album.store is not self.keeper.store:  # it has been mended
            self._prepare()
        store, album = self.keeper.store, self._album
        assert album
        groups = by_cause(evidence.run.failures)
        with store.writing():
            journal, run = (
                Journal(store, self.keeper.checkout),
                self._past_run(album, evidence, flags),
            )
            learner = Learner(store, album, journal, evidence, flags)
            learner.follow()
            adviser = Adviser(store, album, journal, evidence, run, self._personal_leads)
            self._advice.hints = adviser.advise(groups)
            self._advice.offered = len(adviser.newly_offered)
            self._advice.followed = learner.followed
            self._capture([group[0] for group in groups[:_MOST_CAPTURED]])
            journal.add(run)
            album.keep_now()
            album.keep_only(journal.save())
        # Only now is it true that something was remembered.
        for episode in learner.cured:
            close_report(self._root, episode)
        for name, lesson in learner.lessons.items():
            test = lesson.cured[0][1].name
            self.keeper.say(f"Remembered what cured {test}: reflexion memory show {name}")
            with self._personally():
                personal.keep(self._root, [entry for entry, _ in lesson.cured], lesson.fix)
        if learner.lessons:
            damage.keep_spare(store)

    def _match_by_meaning(self, run: Observation) -> None:
        """For the causes that have no lead yet. Not while the store is locked: this may wait."""
        hints = self._advice.hints
        led = {
            cause for cause in hints if {"known-fix", "related"} & {h.kind for h in hints[cause]}
        }
        bare = [group[0] for group in by_cause(run.failures) if group[0].cause not in led]
        try:
            for failure, lead in leads.by_meaning(self.keeper.store, bare):
                hints.setdefault(failure.cause, []).insert(0, lead)
        except UserError as error:
            self.keeper.say(str(error))

    def _past_run(self, album: Album, evidence: Evidence, flags: list[Flag]) -> PastRun:
        run = evidence.run
        return PastRun(
            album.now.id,
            time.time(),
            self._branch and redact(self._branch),
            self._head,
            self._folder,
            passed=honest_passes(evidence, flags),
            whole=not evidence.partial and run.finished,
            red=bool(run.failures),
        )

    def _capture(self, failures: list[Failure]) -> None:
        for failure in failures:
            self._advice.entries[failure.cause] = failure.signature[:ID_LENGTH]
            if not self.keeper.store.touch(failure.signature):
                self.keeper.store.save(Entry.of(failure, date.today().isoformat()))
        if failures:
            self.keeper.store.trim()

    def _personal_leads(self, failure: Failure) -> list[Hint]:
        with self._personally(), personal.opened() as store:
            if store:
                return list(islice(leads.in_other_projects(store, failure, self._root.name), 1))
        return []

    @contextmanager
    def _personally(self) -> Iterator[None]:
        """A fault in the user's own store does not cost the project's its turn."""
        try:
            yield
        except Exception as error:
            moved = None
            with suppress(OSError, sqlite3.Error):
                moved = damage.set_aside(personal.path()) if damage.may_be(error) else None
            self.keeper.say(f"Your personal memory was left out of this run. {moved or error}")
