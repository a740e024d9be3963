"""Which statements are really new: not just moved, reformatted or renamed."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Unit
from pytest_reflexion.change.renames import Renames
from pytest_reflexion.change.syntax import Function, shape, statements, walk

Statement = ast.stmt | ast.ExceptHandler


def new_statements(files: list[ChangedFile], renames: Renames) -> dict[str, list[Statement]]:
    """For a compound statement, only its header counts as new."""
    renamed = renames.keywords | renames.names
    old_units = [unit for file in files for unit in file.old_units]
    # A function in which only local names changed is the same function.
    twins: dict[str, list[Unit]] = {}
    for unit in old_units:
        twins.setdefault(_anonymous(unit, renamed), []).append(unit)
    edited = []
    for file in files:
        for unit in file.new_units:
            if same := twins.get(_anonymous(unit, {})):
                same.pop()
            else:
                edited.append((file.path, unit))

    in_place: Counter[tuple[str, str]] = Counter()
    anywhere: Counter[str] = Counter()
    for unit in (unit for units in twins.values() for unit in units):
        for node in _within(unit):
            key = shape(node, renamed, header_only=True)
            in_place[renames.qualname(unit.qualname), key] += 1
            anywhere[key] += 1
    strays = []
    for path, unit in edited:
        for node in _within(unit):
            key = shape(node, header_only=True)
            if in_place[unit.qualname, key] > 0:
                in_place[unit.qualname, key] -= 1
                anywhere[key] -= 1
            else:
                strays.append((path, node, key))
    found: dict[str, list[Statement]] = {file.path: [] for file in files}
    for path, node, key in strays:
        anywhere[key] -= 1
        if anywhere[key] < 0:
            found[path].append(node)
    return found


def _within(unit: Unit) -> Iterator[Statement]:
    return iter([unit.node]) if isinstance(unit.node, ast.ClassDef) else statements(unit.node)


def _anonymous(unit: Unit, renamed: Mapping[str, str]) -> str:
    if not isinstance(unit.node, Function):
        return shape(unit.node, renamed, header_only=isinstance(unit.node, ast.ClassDef))
    local = dict.fromkeys(
        node.arg if isinstance(node, ast.arg) else node.id
        for node in walk(unit.node)
        if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    )
    return shape(unit.node, {**renamed, **{name: f"${n}" for n, name in enumerate(local)}})
