"""Two tests in one module or class have the same name, so the first never runs.

Python keeps the later definition and pytest never sees the earlier one.

    def test_parse(): assert parse("1,234") == 1234
    def test_parse(): assert parse("1234") == 1234

Give each its own name.
"""

import ast
from collections.abc import Iterator

from pytest_reflexion.change.module import Module, Unit
from pytest_reflexion.change.roles import Roles
from pytest_reflexion.change.syntax import Definition, Function, shape
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("test-shadowed", "give each its own name.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    roles = evidence.change.roles
    for file in evidence.change.test_side:
        if file.new_units:
            old = {unit.shape for unit, _ in _shadowed(file.old, roles)}
            old_names = {unit.qualname for unit, _ in _shadowed(file.old, roles)}
            broken = {failure.key for failure in evidence.promises.broken}
            for unit, winner in _shadowed(file.new, roles):
                key = f"{file.old.path}::{unit.qualname.replace('.', '::')}"
                if unit.shape not in old and unit.qualname not in old_names and key not in broken:
                    message = f"{unit.qualname} never runs: line {winner.first} takes its name"
                    yield Sighting(file.path, unit.first, message, unit.shape)


def _shadowed(module: Module, roles: Roles) -> Iterator[tuple[Unit, Unit]]:
    latest: dict[str, Unit] = {}
    for unit in module.units:
        earlier = latest.get(unit.qualname)
        # `test_x = decorate(test_x)` keeps the test.
        if earlier and earlier.names[0] not in _read_names(unit) and earlier.shape != unit.shape:
            yield earlier, unit
        if isinstance(unit.node, Definition) and any(
            map(roles.is_test_function, ast.walk(unit.node))
        ):
            latest[unit.qualname] = unit
    classes = [
        unit for unit in module.units if not unit.scope and isinstance(unit.node, ast.ClassDef)
    ]
    for index, unit in enumerate(classes):
        for later in classes[index + 1 :]:
            same_header = later.shape == unit.shape and unit.qualname in latest
            if same_header and shape(later.node) != shape(unit.node):
                yield unit, later


def _read_names(unit: Unit) -> set[str]:
    if isinstance(unit.node, Function):
        return set()
    nodes = ast.walk(unit.node)
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
