"""The memory's part in a run. A fault here costs a hint, and never the verdict."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.errors import UserError
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Flag, Hint
from pytest_reflexion.memory import store as stores
from pytest_reflexion.memory import team
from pytest_reflexion.memory.advise import Adviser
from pytest_reflexion.memory.episodes import Journal, PastRun, Stage
from pytest_reflexion.memory.escalate import close_report
from pytest_reflexion.memory.learn import Learner, is_cured
from pytest_reflexion.memory.recall import undone_fixes
from pytest_reflexion.memory.records import ID_LENGTH, Entry, Fix, gist
from pytest_reflexion.memory.snapshots import Album
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import FAILED, PASSED, Observation, by_cause
from pytest_reflexion.redact import redact
from pytest_reflexion.state import digest

_MOST_CAPTURED = 500  # causes in one run


@dataclass
class Advice:
    entries: dict[object, str] = field(default_factory=dict)  # ids, by cause
    hints: dict[object, list[Hint]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Companion:
    def __init__(self, change: Change, start: Path) -> None:
        self._change, self._root = change, change.repository.root
        self._folder = (
            start.relative_to(self._root).as_posix()
            if start.is_relative_to(self._root)
            else str(start)
        )
        self._checkout = digest(str(self._root))[:12]
        self._advice = Advice()
        self._store = Store(None)  # the team's fixes can be shown even if ours cannot be opened
        self._album: Album | None = None
        self._learned: dict[str, list[tuple[Entry, Fix, Stage]]] = {}
        self.undone: list[tuple[str, int | None, str]] = []
        self.watched: dict[str, str] = {}  # the tests that are red, with what they fail of
        with self._contained():
            self._store = Store(stores.project_path(change.repository))
        with self._contained():
            self._advice.notes += team.take_in(self._store, self._root)
        with self._contained():
            for test, episode in Journal(self._store, self._checkout).episodes.items():
                self.watched[test] = episode.stages[-1].failure.signature
            for fix, path, line in undone_fixes(self._store, change):
                cured = self._store.entries_cured_by(fix.id)[0].test.rpartition("::")[2]
                self.undone.append(
                    (
                        path,
                        line,
                        f"this undoes the fix that cured {cured}: reflexion memory show {fix.id}",
                    )
                )

    def prepare(self) -> None:
        with self._contained():
            album = Album(self._store, self._change)
            album.prepare()
            repository = self._change.repository
            self._position = (repository.branch(), repository.commit("HEAD"))
            self._album = album

    def cured(self, run: Observation) -> list[str]:
        return [test for test in self.watched if is_cured(test, run)]

    def review(self, evidence: Evidence, flags: list[Flag]) -> Advice:
        # Against another copy of the code, a pass or a failure says nothing about this tree.
        if self._album and not evidence.stale_copies:
            with self._contained(), self._store.writing():
                self._follow(self._album, evidence, flags)
            with self._contained():
                self._keep_personally()
        return self._advice

    def _follow(self, album: Album, evidence: Evidence, flags: list[Flag]) -> None:
        run, store = evidence.run, self._store
        journal = Journal(store, self._checkout)
        passed = [
            key
            for key, test in run.tests.items()
            if test.cases_that(PASSED) and not test.cases_that(FAILED)
        ]
        this = PastRun(
            album.now.id,
            time.time(),
            *self._position,
            self._folder,
            passed,
            not evidence.partial and run.finished,
        )
        learner = Learner(store, album, journal, evidence, flags)
        learner.follow()
        self._learned = learner.learned
        groups = by_cause(run.failures)
        with self._personal() as personal:
            adviser = Adviser(store, personal, album, journal, evidence, this)
            self._advice.hints = adviser.advise(groups)
        today = date.today().isoformat()
        for first, *_ in groups[:_MOST_CAPTURED]:
            self._advice.entries[first.cause] = first.signature[:ID_LENGTH]
            if not store.touch(first.signature):
                store.save(Entry.of(first, today))
        for episode in learner.cured:
            close_report(self._root, episode)
        for name, lessons in learner.learned.items():
            cured = lessons[0][2].failure.name
            self._advice.notes.append(
                redact(f"Remembered what cured {cured}: reflexion memory show {name}")
            )
        journal.add(this)
        album.keep_now()
        album.keep_only(journal.save())
        if groups:
            store.trim()

    def _keep_personally(self) -> None:
        if self._learned:
            with self._personal() as personal:
                if personal:
                    with personal.writing():
                        for lessons in self._learned.values():
                            personal.add_fix(lessons[0][1])
                            for entry, fix, stage in lessons:
                                theirs = replace(entry, project=self._root.name)
                                personal.link(
                                    theirs, fix.id, entry.test, gist(stage.failure.message)
                                )

    @contextmanager
    def _personal(self) -> Iterator[Store | None]:
        path = stores.personal_path()
        try:
            personal = Store(path) if path.exists() else None
        except (sqlite3.Error, UserError) as error:
            self._advice.notes.append(f"Your personal memory, {path}, was left out: {error}")
            personal = None
        try:
            yield personal
        finally:
            if personal:
                personal.close()

    @contextmanager
    def _contained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            note = f"The memory was left out of part of this run: {redact(str(error))[:300]}"
            if stores.is_damage(error):
                with suppress(OSError, sqlite3.Error, UserError):
                    self._store.close()
                    self._store, self._album = Store(None), None
                    path = stores.project_path(self._change.repository)
                    note = stores.set_aside(path)
                    self._store = Store(path)
            if note not in self._advice.notes:
                self._advice.notes.append(note)
