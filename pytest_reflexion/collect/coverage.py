"""From the lines that ran to the coverage of the change and of the project."""

import ast
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import Config
from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import (
    Definition,
    Function,
    first_line,
    is_main_guard,
    own_nodes,
)
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.evidence import Coverage, FileCoverage
from pytest_reflexion.observation import Observation
from pytest_reflexion.settings import matches
from pytest_reflexion.state import digest

_BASELINES = 200
_SCRIPTS = re.compile(r"(?:^|/)(?:scripts|tools|bin)/")


@dataclass(frozen=True)
class Statements:
    """A file as coverage.py reads it."""

    lines: list[int]
    spans: list[list[int]]  # the first and last line of each statement that has several

    def among(self, executed: Iterable[int]) -> set[int]:
        first = {line: start for start, end in self.spans for line in range(start, end + 1)}
        return {first.get(line, line) for line in executed}.intersection(self.lines)


class Analysis:
    """Created while the tests run, since parsing is most of the work and needs no results."""

    def __init__(self, change: Change) -> None:
        self._state = change.repository.state
        old, new = change.configs("coverage")
        # Exclusions that the change adds excuse nothing.
        self.config = old if change.before.blobs else new
        self._exclusions = _exclusions(self.config)
        self._key = digest("statements", self._exclusions)
        self._known: dict[str, list[list[int]]] = self._state.cached(self._key) or {}
        self._used: dict[str, list[list[int]]] = {}

    def prepare(self, change: Change) -> None:
        for path in self._scope(change, change.after):
            self.statements(change.after, path)
        if self._used.keys() - self._known.keys():
            self._state.keep(self._key, self._used)

    def statements(self, tree: Tree, path: str) -> Statements:
        blob = tree.blobs[path]
        if blob not in self._used:
            self._used[blob] = self._known.get(blob) or _parse(tree.module(path), self._exclusions)
        lines, *spans = self._used[blob]
        return Statements(lines, spans)

    def measure(self, change: Change, run: Observation, executed: dict[str, set[int]]) -> Coverage:
        result = Coverage(problem=run.lines.problem if run.lines else "no lines were measured")
        for file in change.source:
            if self._is_judged(file, change, run, executed):
                lines = self._changed_lines(file, change)
                ran = self._all_statements(file, change).among(executed.get(file.path, ()))
                unknown = self._unmeasured(file.new, run, executed)
                rest = lines - ran
                result.changed[file.path] = FileCoverage(
                    sorted(lines & ran), sorted(rest - unknown), sorted(rest & unknown)
                )
        if not result.problem:
            result.total = self.total(change, change.after, run, executed)
        result.fail_under = change.configs("coverage")[1].number("report.fail_under") or None
        return result

    def total(
        self, change: Change, tree: Tree, run: Observation, executed: dict[str, set[int]]
    ) -> float | None:
        """None where a shared tracer left out part of the project."""
        covered = measurable = 0
        for path in self._scope(change, tree):
            statements = self.statements(tree, path)
            if statements.lines and path in run.modules and path not in executed:
                if run.lines and path not in run.lines.preloaded:
                    return None
            ran = statements.among(executed.get(path, ()))
            early = run.lines and path in run.lines.preloaded
            unknown = _import_time_lines(tree.module(path)) - ran if early else set()
            covered += len(ran)
            measurable += len(set(statements.lines) - unknown)
        return 100 * covered / measurable if measurable else None

    def baseline(self, tree_hash: str) -> float | None:
        total: float | None = self._state.recall("baselines").get(self._name(tree_hash))
        return total

    def keep_baseline(self, tree_hash: str, total: float, keep_too: str) -> None:
        stored = self._state.recall("baselines")
        spared = {name: stored[name] for name in [self._name(keep_too)] if name in stored}
        recent = dict(list(stored.items())[-_BASELINES:])
        self._state.record("baselines", recent | spared | {self._name(tree_hash): total})

    def _name(self, tree_hash: str) -> str:
        return digest(tree_hash, self.config.values)[:16]

    def _scope(self, change: Change, tree: Tree) -> list[str]:
        configured = bool(self.config.items("run.source", "run.source_pkgs", "run.source_dirs"))
        roles = change.roles
        return [
            path
            for path in tree.python_files
            if is_measured(self.config, tree, path)
            and (
                configured
                or (
                    matches(path, [change.project or "*"])
                    and not (roles.is_test_side(path) or roles.is_tooling(path))
                )
            )
        ]

    def _is_judged(
        self, file: ChangedFile, change: Change, run: Observation, executed: dict[str, set[int]]
    ) -> bool:
        if not file.new_path or is_omitted(self.config, file.old_path or file.path):
            return False
        imported = file.path in run.modules or bool(executed.get(file.path))
        # Among scripts, a new module that cannot be run by itself is a library like any other.
        is_library = not file.old_path and _is_library(file.new) and _SCRIPTS.search(file.path)
        shipped = bool(is_library) or not change.roles.is_tooling(file.path)
        return shipped or (imported and is_measured(self.config, change.after, file.path))

    def _all_statements(self, file: ChangedFile, change: Change) -> Statements:
        """Without the exclusions that the change added in comments."""
        pattern = re.compile(self._exclusions)
        added = [n for n in file.added_lines if pattern.search(file.new.lines[n - 1])]
        if not added:
            return self.statements(change.after, file.path)
        # An edited or moved line keeps the exclusion that it had.
        spare = sum(
            bool(pattern.search(other.old.lines[n - 1]))
            for other in change.source
            for n in other.removed_lines
        )
        lines = list(file.new.lines)
        for number in added[spare:]:
            lines[number - 1] = lines[number - 1].removesuffix(file.new.comments.get(number, ""))
        first, *spans = _parse(Module(file.path, "\n".join(lines)), self._exclusions)
        return Statements(first, spans)

    def _changed_lines(self, file: ChangedFile, change: Change) -> set[int]:
        guards = [node for node in file.new.tree.body if is_main_guard(node)]
        guarded = {n for g in guards for n in range(g.lineno, (g.end_lineno or g.lineno) + 1)}
        starts = {node.lineno for node in change.new_statements[file.path]}
        # A guard excuses a call to main, not a program.
        excused = guarded if len(starts & guarded) <= 6 else set()
        return self._all_statements(file, change).among(starts - excused)

    def _unmeasured(
        self, module: Module, run: Observation, executed: dict[str, set[int]]
    ) -> set[int]:
        lines = run.lines
        out_of_sight = module.path in run.modules and module.path not in executed
        if not lines or lines.problem or (lines.shared and out_of_sight):
            return set(range(len(module.lines) + 1))
        return _import_time_lines(module) if module.path in lines.preloaded else set()


def is_omitted(config: Config, path: str) -> bool:
    inside = path.removeprefix(config.folder).lstrip("/")
    patterns = [p.replace("**/", "*") for p in config.items("run.omit", "report.omit")]
    return (
        matches(inside, patterns)
        or matches(f"/{inside}", patterns)
        or matches(
            inside.rpartition("/")[2], [pattern for pattern in patterns if "/" not in pattern]
        )
    )


def is_measured(config: Config, tree: Tree, path: str) -> bool:
    """Would the project's own coverage report hold this file?"""
    inside = path.removeprefix(config.folder).lstrip("/")
    sources = config.items("run.source", "run.source_pkgs", "run.source_dirs")
    included = config.items("run.include", "report.include")
    name = tree.module_name(path).replace(".", "/")
    return (
        not is_omitted(config, path)
        and matches(path, [config.folder or "*"])
        and (not included or matches(inside, included) or matches(f"/{inside}", included))
        and (
            not sources
            or "." in sources
            or matches(inside, sources)
            or matches(name, [source.replace(".", "/") for source in sources])
        )
    )


def _exclusions(config: Config) -> str:
    from coverage.config import DEFAULT_EXCLUDE

    patterns = config.items("report.exclude_lines") or DEFAULT_EXCLUDE
    valid = []
    for pattern in [*patterns, *config.items("report.exclude_also")]:
        try:
            valid.append(re.compile(f"(?:{pattern})").pattern)
        except re.error:
            continue  # coverage.py refuses these, so they excuse nothing
    return "|".join(valid) or "(?!)"


def _parse(module: Module, exclusions: str) -> list[list[int]]:
    """The statements' first lines, then the spans of those with several."""
    from coverage.exceptions import NotPython
    from coverage.parser import PythonParser

    if not module.text.strip():
        return [[]]
    parser = PythonParser(text=module.text, exclude=exclusions)
    try:
        with warnings.catch_warnings(action="ignore"):
            parser.parse_source()
    except (NotPython, ValueError, RecursionError, MemoryError):
        return [[]]
    ends = {start: line for line, start in sorted(parser.multiline_map.items())}
    return [sorted(parser.statements), *([start, end] for start, end in ends.items())]


def _is_library(module: Module) -> bool:
    declares = ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign | Definition
    return all(isinstance(unit.node, declares) for unit in module.units)


def _import_time_lines(module: Module) -> set[int]:
    nodes = [node for node in own_nodes(module.tree.body) if isinstance(node, ast.stmt)]
    for definition in module.definitions.values():
        if not isinstance(definition, Function):
            nodes += [node for node in own_nodes(definition.body) if isinstance(node, ast.stmt)]
    return {line for node in nodes for line in range(first_line(node), node.lineno + 1)}
