"""What changed between two runs, narrowed to what one test depends on."""

from functools import cache

from pytest_reflexion.change import configs
from pytest_reflexion.change.diff import ChangedFile, changed_files
from pytest_reflexion.change.module import Module
from pytest_reflexion.memory import hunks, surroundings
from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.memory.records import Action, Cure, Hunk
from pytest_reflexion.memory.relevance import Relevance
from pytest_reflexion.memory.snapshots import Album, Recorded
from pytest_reflexion.observation import Failure


class Comparer:
    def __init__(self, album: Album, project: str) -> None:
        self._album, self._project = album, project
        self._files = cache(lambda then, now: changed_files(self._tree(then), self._tree(now)))

    def between(self, first: str, second: str, reach: Reach, failure: Failure) -> Cure:
        """Given the ids of two snapshots. Nothing, if either is lost."""
        then, now = self._album.get(first), self._album.get(second)
        if not (then and now) or first == second:
            return Cure()
        old, new = self._album.tree(then), self._album.tree(now)
        files, cure, settings = self._files(first, second), Cure(), []
        for file in files:
            if old.withholds(file.old_path) or new.withholds(file.new_path):
                if reach.has_data(file.path) or file.path in reach.files:
                    cure.actions.append(_by_name(file))
            elif file.is_python:
                cure.hunks += hunks.cut(file, Relevance(file, reach, failure).wants)
            elif holds_settings(file.path) and file.path not in reach.traced.files:
                settings += self._settings(file, old, new)
            elif reach.has_data(file.path):
                _add_data(cure, file)
        outside = list(surroundings.changes(then, now))
        cure.actions += [each for each in outside if surroundings.is_used(each, reach, failure)]
        # No trace shows what pytest's settings did, what a library read as it was imported, or
        # what a plugin did. They count when nothing else explains the pass.
        if not cure.hunks:
            cure.hunks = settings
        if not (cure or files) and surroundings.are_one_step(outside):
            cure.actions = outside
        return cure

    def _tree(self, name: str) -> Recorded:
        snapshot = self._album.get(name)
        assert snapshot
        return self._album.tree(snapshot)

    def _settings(self, file: ChangedFile, then: Recorded, now: Recorded) -> list[Hunk]:
        """The lines that are about pytest, in a file that many tools share."""
        old, new = (configs.nearest(tree, "pytest", self._project) for tree in (then, now))
        keys = [key for key in {*old.values, *new.values} if old.items(key) != new.items(key)]
        if not keys:
            return []
        values = set(old.items(*keys)) ^ set(new.items(*keys))
        marks = {*keys, *values, "pytest]", "pytest.ini_options]"}
        return list(hunks.cut(file, lambda module, n: any(m in module.line(n) for m in marks)))


def holds_settings(path: str) -> bool:
    return path.rpartition("/")[2] in configs.SOURCES["pytest"]


def _add_data(cure: Cure, file: ChangedFile) -> None:
    if file.old_path and file.new_path and file.old_path != file.new_path:
        file = ChangedFile(None, file.new_path, Module(file.path, ""), file.new)
    cure.hunks += hunks.cut(file, lambda module, line: bool(module.line(line)))
    if file.old.text == file.new.text:  # it is empty, or only a secret in it changed
        cure.actions.append(_by_name(file))


def _by_name(file: ChangedFile) -> Action:
    if not file.new_path:
        return Action("file", file.path, "removed")
    return Action("file", file.path, "changed" if file.old_path == file.new_path else "added")
