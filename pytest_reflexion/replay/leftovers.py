"""Code in one test that changes what the tests after it will find."""

import ast
from collections.abc import Collection

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import Function, calls, dotted, last_name, walk

_MEDDLING = {"setattr", "delattr", "exec", "putenv", "reload", "vars", "globals"}
_MUTATORS = {"update", "clear", "pop", "append", "extend", "insert", "setdefault", "add", "remove"}


def outlives(node: ast.AST, imported: Collection[str], change: Change) -> bool:
    """By itself, or by a call into the source that is made for its effect alone."""
    if isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        root, *rest = ast.unparse(call.func).split(".")
        if root in imported and all(map(str.isidentifier, rest)):
            return _sets_state(last_name(call), change)
    return _alters(node, imported)


def _sets_state(name: str, change: Change) -> bool:
    if name not in change.source_names:
        return False
    modules = map(change.after.module, change.source_files)
    return any(
        _writes_outside_itself(function, module)
        for module in modules
        if f"def {name}(" in module.text
        for function in module.functions.values()
        if function.name == name
    )


def _writes_outside_itself(function: Function, module: Module) -> bool:
    """`self` counts, since the object that the test called was imported."""
    shared = {name for unit in module.units if not unit.scope for name in unit.names}
    shared |= {"self", "cls"}
    mutated = {dotted(c).partition(".")[0] for c in calls(function) if last_name(c) in _MUTATORS}
    return bool(mutated & shared) or any(
        isinstance(node, ast.Global) or _alters(node, shared) for node in walk(function)
    )


def _alters(node: ast.AST, shared: Collection[str]) -> bool:
    """Does this change something that is reached through one of these names?"""
    root, *rest = dotted(node).split(".")
    if isinstance(node, ast.Attribute | ast.Subscript):
        return root in shared and not isinstance(node.ctx, ast.Load)
    if not isinstance(node, ast.Call):
        return False
    if not rest:
        return root in _MEDDLING
    held = dotted(node.func) == ast.unparse(node.func)  # not the result of a call
    is_state = root in shared and held and (len(rest) > 1 or root.isupper())
    starts_a_patch = rest[-1] in ("start", "__enter__") and "patch" in dotted(node)
    return starts_a_patch or (is_state and rest[-1] in _MUTATORS)
