"""The store for the length of a run. A fault here costs a hint, and never the verdict."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import cached_property

from pytest_reflexion.change.change import Change
from pytest_reflexion.memory import damage, team
from pytest_reflexion.memory.episodes import Journal
from pytest_reflexion.memory.standing import undone_fixes
from pytest_reflexion.memory.store import Store, project_path
from pytest_reflexion.redact import redact
from pytest_reflexion.state import digest


class Keeper:
    def __init__(self, change: Change) -> None:
        self._change, self._root = change, change.repository.root
        self._open_stores = ExitStack()
        self.checkout = digest(str(self._root))[:12]
        self.notes: list[str] = []
        self.undone: list[tuple[str, int | None, str]] = []
        self.watched: dict[str, str] = {}  # the tests that are red, with what they fail of
        for step in (self._open, self._take_in, self._look_back):
            self.attempt(step)

    @cached_property
    def store(self) -> Store:
        """Where ours cannot be opened, one in memory can still show the team's fixes."""
        return self._open_stores.enter_context(closing(Store(None)))

    def attempt(self, step: Callable[[], None]) -> None:
        """Take a step. If it fails as a damaged store would make it, mend that and try again."""
        try:
            return step()
        except Exception as error:
            fault, suspect = str(error), damage.may_be(error)
        if suspect:
            with suppress(Exception):
                self._mend()
                return step()
        self.say(f"The memory was left out of part of this run: {fault}")

    def say(self, note: str) -> None:
        if (note := redact(note)[:400]) not in self.notes:
            self.notes.append(note)

    def close(self) -> None:
        self._open_stores.close()

    def _open(self) -> None:
        store = damage.open_store(project_path(self._change.repository))
        self.store = self._open_stores.enter_context(closing(store))

    def _take_in(self) -> None:
        for note in team.take_in(self.store, self._root):
            self.say(note)

    def _look_back(self) -> None:
        episodes = Journal(self.store, self.checkout).episodes
        self.watched = {test: each.stage.failure.signature for test, each in episodes.items()}
        self.undone = []
        for fix, path, line in undone_fixes(self.store, self._change):
            for entry in self.store.entries_cured_by(fix.id)[:1]:
                test = entry.test.partition("::")[2] or entry.test
                said = f"this undoes the fix that cured {test}: reflexion memory show {fix.id}"
                self.undone.append((path, line, redact(said)))

    def _mend(self) -> None:
        self.close()
        vars(self).pop("store", None)
        if note := damage.set_aside(project_path(self._change.repository)):
            self.say(note)
        self._open()
        self._take_in()
