"""An `__eq__` is true whatever the values are.

Every test that compares such an object passes.

    def __eq__(self, other):
        return True

Compare the fields. Wildcards, with a name such as `Any...`, are exempt.
"""

import ast
import re
from collections.abc import Iterator

from pytest_reflexion.change.syntax import (
    Function,
    calls,
    dotted,
    last_name,
    own_nodes,
    shape,
    walk,
)
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule

_ANSWERS = {"__eq__": "True", "__ne__": "False"}
_WILDCARD = re.compile(r"any|wildcard|matcher|matchall|dontcare", re.I)


@rule("always-equal", "compare the fields.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for file in evidence.change.source:
        fresh = {id(node) for node in evidence.change.new_statements[file.path]}
        for node in evidence.change.new_statements[file.path]:
            if not hasattr(node, "body") and _makes_one_on_the_spot(node):
                message = "this makes a class whose __eq__ gives True whatever the values are"
                yield Sighting(file.path, node.lineno, message, shape(node))
        for unit in file.new_units:
            name = unit.qualname.rpartition(".")[2]
            owner = file.new.definitions.get(unit.scope[:-1])
            if name not in _ANSWERS or not isinstance(owner, ast.ClassDef):
                continue
            edited = unit.qualname in file.old.functions or fresh & set(map(id, walk(unit.node)))
            # A wildcard is for callers to compare with, not for the source to answer with.
            functions = file.new.functions.values()
            answers = any(last_name(call) == owner.name for call in calls(*functions))
            is_new = owner.name not in file.old.definitions
            exempt = _WILDCARD.search(owner.name) and is_new and not answers
            if edited and not exempt and _ignores_values(unit.node, _ANSWERS[name], owner):
                message = f"{unit.qualname} gives {_ANSWERS[name]} whatever the values are"
                yield Sighting(file.path, unit.first, message, (unit.qualname, unit.shape))


def _makes_one_on_the_spot(statement: ast.AST) -> bool:
    """As `type("N", (int,), {"__eq__": lambda a, b: True})` does."""
    tables = (node for node in walk(statement) if isinstance(node, ast.Dict))
    return any(
        shape(key) == "'__eq__'" and isinstance(value, ast.Lambda) and shape(value.body) == "True"
        for table in tables
        for key, value in zip(table.keys, table.values, strict=True)
    )


def _ignores_values(node: ast.stmt, answer: str, owner: ast.ClassDef) -> bool:
    if isinstance(node, Function):
        results = [n.value for n in own_nodes(node.body) if isinstance(n, ast.Return) and n.value]
    else:
        results = [inner.body for inner in walk(node) if isinstance(inner, ast.Lambda)]
    results = [result for result in results if dotted(result) != "NotImplemented"]

    def is_constant(result: ast.expr) -> bool:
        if isinstance(result, ast.BoolOp) and isinstance(result.op, ast.Or):
            return any(map(is_constant, result.values))
        return shape(result) == answer

    if results and all(map(is_constant, results)):
        return True
    # Asking only for the type is right for a class with no state.
    has_state = any(
        isinstance(inner, ast.AnnAssign)
        or (isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store))
        for inner in walk(owner)
    )
    by_type = all(
        is_constant(result) or shape(result) == "False" or last_name(result) == "isinstance"
        for result in results
    )
    reads_state = any(
        isinstance(inner, ast.Attribute | ast.Compare)
        or (isinstance(inner, ast.Call) and last_name(inner) not in ("isinstance", "type"))
        for inner in walk(*getattr(node, "body", [node]))
    )
    return bool(results) and has_state and by_type and not reads_state
