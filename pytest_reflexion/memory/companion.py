"""The memory's part in a run. A fault here costs a hint, and never the verdict."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.errors import UserError
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Flag, Hint
from pytest_reflexion.memory import damage, leads, personal, team
from pytest_reflexion.memory.advise import Adviser
from pytest_reflexion.memory.episodes import Journal, PastRun
from pytest_reflexion.memory.escalate import close_report
from pytest_reflexion.memory.learn import Learner, is_cured
from pytest_reflexion.memory.presence import undone_fixes
from pytest_reflexion.memory.records import ID_LENGTH, Entry
from pytest_reflexion.memory.snapshots import Album
from pytest_reflexion.memory.store import Store, project_path
from pytest_reflexion.observation import FAILED, PASSED, Failure, Observation, by_cause
from pytest_reflexion.redact import known_secrets, redact
from pytest_reflexion.state import digest

_MOST_CAPTURED = 500  # causes in one run


@dataclass
class Advice:
    entries: dict[object, str] = field(default_factory=dict)  # ids, by cause
    hints: dict[object, list[Hint]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    offered: int = 0  # known fixes that are shown for the first time in their episode
    followed: dict[str, bool] = field(default_factory=dict)  # whether each one worked


class Companion:
    def __init__(self, change: Change, start: Path) -> None:
        self._change, self._root = change, change.repository.root
        inside = start.is_relative_to(self._root)
        self._folder = (start.relative_to(self._root) if inside else start).as_posix()
        self._checkout = digest(str(self._root))[:12]
        self._advice = Advice()
        self._open_stores = ExitStack()
        self._album: Album | None = None
        self.undone: list[tuple[str, int | None, str]] = []
        self.watched: dict[str, str] = {}  # the tests that are red, with what they fail of
        for step in (self._open, self._take_in, self._look_back):
            self._attempt(step)

    def prepare(self) -> None:
        self._attempt(self._prepare)

    def cured(self, run: Observation) -> list[str]:
        return [test for test in self.watched if is_cured(test, run)]

    def review(self, evidence: Evidence, flags: list[Flag]) -> Advice:
        # Against another copy of the code, a pass or a failure says nothing about this tree.
        if self._album and not evidence.stale_copies:
            self._attempt(lambda: self._review(evidence, flags))
            self._attempt(lambda: self._match_by_meaning(evidence.run))
        self._open_stores.close()
        secrets = known_secrets()
        for hints in self._advice.hints.values():
            hints[:] = [Hint(hint.kind, redact(hint.text, secrets)) for hint in hints]
        return self._advice

    @cached_property
    def _store(self) -> Store:
        """Where ours cannot be opened, one in memory can still show the team's fixes."""
        return self._open_stores.enter_context(closing(Store(None)))

    def _open(self) -> None:
        store = damage.open_store(project_path(self._change.repository))
        self._store = self._open_stores.enter_context(closing(store))

    def _take_in(self) -> None:
        for note in team.take_in(self._store, self._root):
            self._say(note)

    def _look_back(self) -> None:
        episodes = Journal(self._store, self._checkout).episodes
        self.watched = {test: each.stage.failure.signature for test, each in episodes.items()}
        self.undone = []
        for fix, path, line in undone_fixes(self._store, self._change):
            for entry in self._store.entries_cured_by(fix.id)[:1]:
                test = entry.test.partition("::")[2] or entry.test
                said = f"this undoes the fix that cured {test}: reflexion memory show {fix.id}"
                self.undone.append((path, line, redact(said)))

    def _prepare(self) -> None:
        album, repository = Album(self._store, self._change, self._folder), self._change.repository
        album.prepare()
        self._branch, self._head = repository.branch(), repository.commit("HEAD")
        self._album = album

    def _review(self, evidence: Evidence, flags: list[Flag]) -> None:
        store, album = self._store, self._album
        assert album
        groups = by_cause(evidence.run.failures)
        with store.writing():
            journal, run = Journal(store, self._checkout), self._past_run(album, evidence)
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
            self._say(f"Remembered what cured {test}: reflexion memory show {name}")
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
            for failure, lead in leads.by_meaning(self._store, bare):
                hints.setdefault(failure.cause, []).insert(0, lead)
        except UserError as error:
            self._say(str(error))

    def _past_run(self, album: Album, evidence: Evidence) -> PastRun:
        run = evidence.run
        tests = run.tests.items()
        return PastRun(
            album.now.id,
            time.time(),
            self._branch and redact(self._branch),
            self._head,
            self._folder,
            passed=[
                k for k, test in tests if test.cases_that(PASSED) and not test.cases_that(FAILED)
            ],
            whole=not evidence.partial and run.finished,
            red=bool(run.failures),
        )

    def _capture(self, failures: list[Failure]) -> None:
        for failure in failures:
            self._advice.entries[failure.cause] = failure.signature[:ID_LENGTH]
            if not self._store.touch(failure.signature):
                self._store.save(Entry.of(failure, date.today().isoformat()))
        if failures:
            self._store.trim()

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
            self._say(f"Your personal memory was left out of this run. {moved or error}")

    def _attempt(self, step: Callable[[], None]) -> None:
        """Take a step. If it fails as a damaged store would make it, mend that and try again."""
        try:
            return step()
        except Exception as error:
            fault, suspect = str(error), damage.may_be(error)
        if suspect:
            with suppress(Exception):
                self._mend()
                return step()
        self._say(f"The memory was left out of part of this run: {fault}")

    def _mend(self) -> None:
        self._open_stores.close()
        vars(self).pop("_store", None)
        was_prepared, self._album = self._album is not None, None
        if note := damage.set_aside(project_path(self._change.repository)):
            self._say(note)
        self._open()
        self._take_in()
        if was_prepared:
            self._prepare()

    def _say(self, note: str) -> None:
        if (note := redact(note)[:400]) not in self._advice.notes:
            self._advice.notes.append(note)
