"""What changed between two runs, narrowed to what one test depends on."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata
from typing import Literal

from pytest_reflexion.change import configs
from pytest_reflexion.change.diff import ChangedFile, changed_files
from pytest_reflexion.change.syntax import Module, Unit, is_docstring
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.memory import hunks
from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.memory.records import Action, Cure, Hunk
from pytest_reflexion.memory.snapshots import Album, Snapshot
from pytest_reflexion.observation import Failure

Difference = Literal["added", "changed", "removed"]


class Comparer:
    def __init__(self, album: Album, project: str) -> None:
        self._album, self._project = album, project
        self._files = cache(self._changed_files)

    def between(self, then: Snapshot, now: Snapshot, reach: Reach, failure: Failure) -> Cure:
        cure = Cure()
        files = self._files(then.id, now.id)
        for file in files:
            if file.is_python:
                cure.hunks += hunks.cut(file, _Code(file, reach, failure).wants)
            elif (
                file.path.rpartition("/")[2] in configs.SOURCES["pytest"]
                and file.path not in reach.traced.files
            ):
                cure.hunks += self._settings(file, then, now)
            elif reach.has_data(file.path):
                if file.old_path and file.new_path and file.old_path != file.new_path:
                    file = ChangedFile(None, file.new_path, Module(file.path, ""), file.new)
                found = list(hunks.cut(file, lambda module, line: bool(module.line(line))))
                cure.hunks += found
                if not found and file.old.text == file.new.text:  # binary, private, or a secret
                    change: Difference = "changed" if file.old_path else "added"
                    cure.actions.append(
                        Action("file", file.path, change if file.new_path else "removed")
                    )
        outside = list(_outside(then, now))
        cure.actions += [action for action in outside if _is_used(action, reach, failure)]
        # Libraries read variables as they are imported, and plugins act unseen.
        if not (cure or files) and len({action.kind for action in outside}) == 1:
            if len(outside) <= (5 if outside[0].kind == "package" else 1):
                cure.actions = outside
        return cure

    def _changed_files(self, then: str, now: str) -> list[ChangedFile]:
        return changed_files(*map(self._tree, (then, now)))

    def _tree(self, name: str) -> Tree:
        snapshot = self._album.get(name)
        assert snapshot
        return self._album.tree(snapshot)

    def _settings(self, file: ChangedFile, then: Snapshot, now: Snapshot) -> list[Hunk]:
        old, new = (
            configs.nearest(self._album.tree(s), "pytest", self._project) for s in (then, now)
        )
        keys = [k for k in old.values.keys() | new.values.keys() if old.items(k) != new.items(k)]
        marks = {*keys, *(set(old.items(*keys)) ^ set(new.items(*keys)))}
        if not keys:
            return []
        marks |= {"pytest]", "pytest.ini_options]"}
        return list(
            hunks.cut(file, lambda module, n: any(mark in module.line(n) for mark in marks))
        )


class _Code:
    """Which lines of a changed Python file matter to a test."""

    def __init__(self, file: ChangedFile, reach: Reach, failure: Failure) -> None:
        self._file, self._reach = file, reach
        self._unparsed = not (file.old.syntax and file.new.syntax)
        self._broken_at = (
            failure.origin.line if failure.origin and failure.origin.path == file.old.path else None
        )
        self._lines: dict[int, set[int]] = {}
        wanted = {
            unit.qualname
            for module, units in ((file.old, file.old_units), (file.new, file.new_units))
            for unit in units
            if unit.names and self._matters(module, unit)
        }
        for module, units in ((file.old, file.old_units), (file.new, file.new_units)):
            self._lines[id(module)] = {
                line
                for unit in units
                if (unit.qualname in wanted and not self._is_import(unit))
                or self._matters(module, unit)
                for line in set(range(unit.first, unit.last + 1)) - _prose(unit)
            }

    def wants(self, module: Module, line: int) -> bool:
        text = module.line(line)
        if not text or text.startswith("#"):
            return False
        if self._unparsed:
            return self._broken_at is not None and abs(line - self._broken_at) <= 8
        return line in self._lines[id(module)]

    def _matters(self, module: Module, unit: Unit) -> bool:
        if self._is_import(unit):
            # Of a long import, only the names that came or went count.
            other = self._file.new if module is self._file.old else self._file.old
            rebound = _bindings([unit]) - _bindings(other.units)
            twin = [
                u for u in other.units if self._is_import(u) and _bindings([u]) & _bindings([unit])
            ]
            rebound |= _bindings(twin) - _bindings(module.units)
            used = {name for name, _ in rebound} & (self._reach.words | {"*"})
            if self._file.path not in self._reach.files or not used:
                return (
                    unit.first <= (self._broken_at or 0) <= unit.last and module is self._file.old
                )
            return True
        if (
            self._broken_at
            and module is self._file.old
            and unit.first <= self._broken_at <= unit.last
        ):
            return True
        return self._reach.has_unit(module, unit, self._file.path)

    @staticmethod
    def _is_import(unit: Unit) -> bool:
        return isinstance(unit.node, ast.Import | ast.ImportFrom)


def _bindings(units: list[Unit]) -> set[tuple[str, str]]:
    return {
        (
            alias.asname or alias.name.partition(".")[0],
            f"{getattr(unit.node, 'module', '')}.{alias.name}",
        )
        for unit in units
        if isinstance(unit.node, ast.Import | ast.ImportFrom)
        for alias in unit.node.names
    }


def _prose(unit: Unit) -> set[int]:
    docstrings = [
        node for node in ast.walk(unit.node) if isinstance(node, ast.Expr) and is_docstring(node)
    ]
    return {n for node in docstrings for n in range(node.lineno, (node.end_lineno or 0) + 1)}


def _outside(then: Snapshot, now: Snapshot) -> Iterator[Action]:
    for name, change in _differences(then.variables, now.variables):
        yield Action("variable", name, change)
    for name, change in _differences(then.packages, now.packages):
        yield Action("package", name, change, now.packages.get(name, ""))
    for name, change in _differences(then.ignored, now.ignored):
        yield Action("file", name, change)


def _differences(
    old: Mapping[str, str], new: Mapping[str, str]
) -> Iterator[tuple[str, Difference]]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            yield name, "added" if name not in old else "changed" if name in new else "removed"


def _is_used(action: Action, reach: Reach, failure: Failure) -> bool:
    if action.kind == "variable":
        return action.name in reach.traced.variables or action.name in reach.words
    if action.kind == "file":
        return reach.has_data(action.name)
    missing = failure.facts.get("module", "").partition(".")[0]
    return bool(_modules_of(action.name) & {*reach.traced.packages, *reach.words, missing})


def _modules_of(package: str) -> set[str]:
    try:
        files = metadata.files(package) or []
    except metadata.PackageNotFoundError:
        files = []
    return {package.replace("-", "_")} | {
        re.split(r"[/.]", file.as_posix())[0] for file in files
    } - {""}
