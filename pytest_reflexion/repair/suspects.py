"""Which source a failure is likely to lie in, and the part of it that a model is shown."""

import ast
import math
import re
from collections import Counter
from collections.abc import Mapping

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.imports import imported_modules
from pytest_reflexion.change.module import Module, Unit
from pytest_reflexion.change.syntax import Function
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.observation import Failure
from pytest_reflexion.repair import guard
from pytest_reflexion.report import tokens

Place = tuple[str, str]  # a path, and the qualified name of a unit in it; "" for its start
Ran = Mapping[str, Mapping[str, set[int]]]  # by test and path, the lines

_SHORT_FILE = 80  # lines; such a file is shown whole
_MOST_FILES = 6


class Spectrum:
    """Which functions each traced test ran."""

    def __init__(self, ran: Ran, failing: set[str], tree: Tree) -> None:
        self._places = {key: _places(lines, tree) for key, lines in ran.items()}
        self._failing = failing
        self._green = self._hits(self._places.keys() - failing)

    def suspicion(self, keys: set[str]) -> dict[Place, float]:
        """For what these failing tests ran. One bug has many symptoms, so the others count too."""
        own, overall = self._ochiai(keys), self._ochiai(self._failing)
        return {place: score / 2 + overall[place] for place, score in own.items()}

    def _ochiai(self, keys: set[str]) -> dict[Place, float]:
        traced, red = len(keys & self._places.keys()), self._hits(keys)
        return {p: hits / math.sqrt(traced * (hits + self._green[p])) for p, hits in red.items()}

    def _hits(self, keys: set[str]) -> Counter[Place]:
        return Counter(place for key in keys for place in self._places.get(key, ()))


def rank(failures: list[Failure], spectrum: Spectrum, change: Change) -> Counter[Place]:
    """What the failing tests run and the passing ones do not, what raised, and what was changed."""
    tree, scores = change.after, spectrum.suspicion({failure.key for failure in failures})
    red = set(scores)

    def raise_by(points: float, place: Place) -> None:
        scores[place] = scores.get(place, 0) + points

    for depth, frame in enumerate(reversed(failures[0].frames)):
        raise_by(1 / (1 + depth), _place_at(tree.module(frame.path), frame.line))
    if origin := failures[0].origin:
        raise_by(0.3, _place_at(tree.module(origin.path), origin.line))
    imported = {
        name for path in {f.path for f in failures} for name in imported_modules(tree, path)
    }
    for path in (path for path in change.source_files if tree.module_name(path) in imported):
        raise_by(0.5 if path in failures[0].message else 0.15, (path, ""))
    reached = {path for path, _ in scores}
    for file in (file for file in change.files if file.new_path):
        for unit in file.new_units if file.is_python else ():
            ran_here = (file.path, unit.qualname) in red
            near = file.path in reached and not isinstance(unit.node, Function)
            raise_by(1.5 if ran_here else 0.6 if near else 0.1, (file.path, unit.qualname))
        if not file.is_python and not file.path.endswith((".md", ".rst")):
            raise_by(0.1, (file.path, ""))
    allowed = {
        path
        for path in {p for p, _ in scores}
        if path in tree and not guard.objection(path, change)
    }
    return Counter({place: round(1000 * s) for place, s in scores.items() if place[0] in allowed})


def excerpts(
    ranked: Counter[Place], mentioned: str, tree: Tree, change: Change, budget: int
) -> dict[str, str]:
    """By path, the likeliest first. What the task or a reflection names moves up."""
    words = set(re.findall(r"\w+", mentioned))
    ranked = ranked + Counter({p: 700 for p in ranked if p[1].rpartition(".")[2] in words})
    for path in {*change.source_files, *(tree.blobs.keys() - change.after.blobs.keys())}:
        if path in mentioned or path not in change.after:
            ranked[path, ""] += 700
    chosen: dict[str, set[int]] = {}
    for (path, name), _ in ranked.most_common(200):
        if path in chosen or len(chosen) < _MOST_FILES:
            module = tree.module(path)
            more = _lines_for(module, name) - chosen.get(path, set())
            if (cost := tokens.estimate("\n".join(map(module.line, more)))) <= budget:
                chosen.setdefault(path, set()).update(more)
                budget -= cost
    return {path: _text(tree.module(path), lines) for path, lines in chosen.items()}


def _places(ran: Mapping[str, set[int]], tree: Tree) -> set[Place]:
    return {
        (path, unit.qualname)
        for path, lines in ran.items()
        for unit in tree.module(path).units
        if isinstance(unit.node, Function)
        and not lines.isdisjoint(range(unit.node.body[0].lineno, unit.last + 1))
    }


def _place_at(module: Module, line: int) -> Place:
    unit = module.unit_at(line)
    return module.path, unit.qualname if unit else ""


def _lines_for(module: Module, name: str) -> set[int]:
    """A unit with its class's first line, and the imports and constants that it names."""
    if len(module.lines) <= _SHORT_FILE or not module.units:
        return set(range(1, len(module.lines) + 1))
    units = [unit for unit in module.units if name and unit.qualname == name]
    words = {word for unit in units for word in unit.words}

    def is_needed(other: Unit) -> bool:
        if isinstance(other.node, Function | ast.ClassDef):
            return False
        return bool(words.intersection(other.names)) if units else other.is_import

    units += filter(is_needed, module.units)
    lines = {line for unit in units for line in range(unit.first, unit.last + 1)}
    owners = (module.definitions.get(unit.scope.rstrip(".")) for unit in units)
    return lines | {owner.lineno for owner in owners if owner}


def _text(module: Module, lines: set[int]) -> str:
    shown, previous = [], 0
    for number in sorted(lines):
        between = module.lines[previous : number - 1]
        shown += ["# ..."] if any(map(str.strip, between)) else between
        shown.append(module.lines[number - 1])
        previous = number
    return "\n".join(shown + ["# ..."] * any(map(str.strip, module.lines[previous:]))).rstrip()
