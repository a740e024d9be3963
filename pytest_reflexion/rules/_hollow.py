"""Why a test cannot fail, as far as its code shows."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import copy

from pytest_reflexion.change.assertions import Assertion, assertions
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import (
    Function,
    calls,
    decorators,
    dotted,
    last_name,
    own_nodes,
    parameters,
    shape,
    walk,
    without_docstring,
)
from pytest_reflexion.rules._edits import code
from pytest_reflexion.rules._mocks import only_checks_a_mock
from pytest_reflexion.rules._vacuous import forgets, is_always_true, swallowed

Reason = tuple[int, str]
_VERDICTS = ("all", "any", "bool", "isinstance", "isclose", "startswith", "endswith")
_EXPECTATIONS = ("raises", "warns", "assertRaises", "assertWarns")


def why_hollow(test: Function, qualname: str, module: Module, change: Change) -> Reason | None:
    return next(_reasons(test, qualname, module, change), None)


def _reasons(test: Function, qualname: str, module: Module, change: Change) -> Iterator[Reason]:
    if _is_never_awaited(test, module.definitions.get(qualname.rpartition(".")[0])):
        yield test.lineno, "a plain TestCase never awaits it"
    modules = [module, *(file.new for file in change.test_side if file.is_python)]
    helpers = {node.name: node for each in reversed(modules) for node in each.functions.values()}
    for name in sorted(decorators(test) & helpers.keys()):
        tries = (node for node in walk(helpers[name]) if isinstance(node, ast.Try))
        if any(forgets(node, helpers[name]) for node in tries):
            yield test.lineno, f"its decorator {name} catches its failure and drops it"
    if caught := swallowed(test):
        yield caught.lineno, f"the failure of `{code(caught)}` is caught and dropped"
    checks = assertions(*test.body)
    called = [helpers[name] for name in map(last_name, calls(*test.body)) if name in helpers]
    if all(last_name(each.node) in helpers for each in checks):  # it checks only through helpers
        checking = [helper for helper in called if assertions(helper) or _is_a_check(helper)]
        if checking and all(map(_is_toothless, checking)):
            yield test.lineno, f"its helper {checking[0].name} cannot fail"
    if checks:
        yield from _in_spite_of_checks(test, checks, change)
    elif not any(map(assertions, called)):
        yield from _without_checks(test)


def _is_never_awaited(test: Function, owner: ast.AST | None) -> bool:
    if not (isinstance(test, ast.AsyncFunctionDef) and isinstance(owner, ast.ClassDef)):
        return False
    plain = [dotted(base) for base in owner.bases] in (["TestCase"], ["unittest.TestCase"])
    return plain and not (test.decorator_list or owner.decorator_list)


def _is_a_check(helper: Function) -> bool:
    """Named as one, and with nothing in it that could raise."""
    raises = any(isinstance(node, ast.Raise | ast.Call) for node in walk(*helper.body))
    return not raises and bool(re.match(r"_?(assert|expect|check|verify)_", helper.name))


def _is_toothless(helper: Function) -> bool:
    nameless = copy(helper)
    nameless.name = ""  # `assert_same` is about two things being the same, not one
    return bool(swallowed(helper)) or all(is_always_true(a, nameless) for a in assertions(helper))


def _in_spite_of_checks(
    test: Function, checks: list[Assertion], change: Change
) -> Iterator[Reason]:
    unentered = [s.value for s in walk(test) if isinstance(s, ast.Expr) and _is_unentered(s.value)]
    for call in unentered:
        yield call.lineno, f"`{code(call)}` checks nothing without `with`"
    always = [each for each in checks if is_always_true(each, test) or _is_uncalled(each, change)]
    for each in always:
        # One plain tautology among real checks is harmless; a check that was disarmed is not.
        if len(always) == len(checks) or isinstance(each.claim, ast.BoolOp | ast.Tuple):
            made = Counter(map(shape, calls(each.content)))
            is_twice = isinstance(each.claim, ast.Compare) and 2 in made.values()
            fault = "compares a result with itself" if is_twice else "is always true"
            yield each.node.lineno, f"`{code(each.node)}` {fault}"
    for each in checks:
        if value := _mistaken_for_a_message(each):
            yield each.node.lineno, f"`{code(each.node)}` takes {code(value)} for its message"
    for statement in test.body:
        if isinstance(statement, ast.Return) and statement.lineno < checks[0].node.lineno:
            yield statement.lineno, "it returns before its first assertion"
    if name := only_checks_a_mock(test, checks, change):
        yield checks[0].node.lineno, f"it only checks {name}, which it has mocked"


def _mistaken_for_a_message(check: Assertion) -> ast.expr | None:
    """In `assertTrue(total(cart), 1250)`, any total but 0 will do."""
    match check.node:
        case ast.Assert(claim, value) | ast.Call(ast.Attribute(_, "assertTrue"), [claim, value]):
            is_plain = not isinstance(claim, ast.Compare | ast.BoolOp | ast.UnaryOp)
            # An input makes a fair message.
            if value and is_plain and shape(value) not in map(shape, walk(claim)):
                with suppress(ValueError, TypeError):
                    expected = ast.literal_eval(value)
                    return None if isinstance(expected, str | bytes | bool | None) else value
    return None


def _is_unentered(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node) in _EXPECTATIONS and len(node.args) == 1


def _is_uncalled(check: Assertion, change: Change) -> bool:
    """`assert cart.is_empty`, where that is a method: the method itself is always true."""
    name = check.claim.attr if isinstance(check.claim, ast.Attribute) else None
    if name not in change.source_names:
        return False
    modules = (change.after.module(path) for path in change.source_files)
    holders = [module for module in modules if re.search(rf"\b{name}\b", module.text)]
    if any(re.search(rf"\b{name}\s*(?::|=(?!=))", module.text) for module in holders):
        return False  # somewhere it is a value
    found = [node for module in holders for node in module.functions.values() if node.name == name]
    return bool(found) and not any(node.decorator_list for node in found)


def _without_checks(test: Function) -> Iterator[Reason]:
    body = without_docstring(test.body)
    for statement in own_nodes(body):
        if isinstance(statement, ast.Return) and _is_a_verdict(statement.value):
            yield statement.lineno, "it returns its verdict, and pytest ignores that"
        elif isinstance(statement, ast.Expr) and (
            isinstance(statement.value, ast.Compare)
            or re.match(r"assert|called_", getattr(statement.value, "attr", ""))
            or last_name(statement.value).startswith("called_")
        ):
            yield statement.lineno, f"`{code(statement)}` is not asserted"
    if body and isinstance(last := body[-1], ast.Try) and forgets(last, test):
        yield last.lineno, "it asserts nothing, and drops any error"
    inert = (isinstance(getattr(s, "value", s), ast.Pass | ast.Constant) for s in body)
    if all(inert) and parameters(test) in ([], ["self"]):
        yield test.lineno, "it is empty"


def _is_a_verdict(value: ast.expr | None) -> bool:
    if isinstance(value, ast.Call):
        return last_name(value) in _VERDICTS
    kinds = ast.Compare | ast.BoolOp | ast.UnaryOp | ast.Name
    return isinstance(value, kinds) or shape(value) in ("True", "False")
