"""Assertions that hold whatever the code under test does."""

import ast
import re

from pytest_reflexion.change.assertions import Assertion, assertions
from pytest_reflexion.change.syntax import Function, calls, dotted, last_name, shape, walk, words

# Comparing a thing with itself is the very point of some tests.
_ABOUT_SAMENESS = re.compile(
    r"(?:^|_)eq|reflex|hash|ident|determin|stable|cache|memo|idempot|same|singleton|repeat|twice"
    r"|consisten|reproduc|seed|pure|intern|compar|itself|reuse|order|unchang|side_effect"
    r"|consum(?!er)|again(?!st)|(?<!per)mutat",
    re.I,
)
_CATCH_ALL = {"AssertionError", "Exception", "BaseException"}
_OPPOSITES = [{ast.Eq, ast.NotEq}, {ast.Is, ast.IsNot}, {ast.In, ast.NotIn}]
_OPPOSITES += [{ast.Lt, ast.GtE}, {ast.Gt, ast.LtE}]


def is_always_true(assertion: Assertion, test: Function) -> bool:
    return assertion.claim is not None and _holds(assertion.claim, test)


def _holds(claim: ast.expr, test: Function) -> bool:
    match claim:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple(items) | ast.List(items):
            return bool(items)
        case ast.Lambda() | ast.GeneratorExp() | ast.JoinedStr():
            return True
        case ast.UnaryOp(ast.Not(), ast.Constant(value)):
            return not value
        case ast.BoolOp(ast.And(), values):
            return all(_holds(value, test) for value in values)
        case ast.BoolOp(ast.Or(), values):
            return any(_holds(value, test) for value in values) or _are_opposites(values)
        case ast.Call(ast.Name("isinstance"), [_, ast.Name("object")]):
            return True
        case ast.Attribute(_, name):
            return name.startswith(("called_", "assert_"))  # any attribute of a mock is true
        case ast.Call(ast.Attribute(_, name)):
            return name.startswith(("called_once", "called_with", "not_called"))
        case ast.Compare(ast.Call(ast.Name("len" | "abs")), [ast.GtE()], [ast.Constant(0)]):
            return True
        case ast.Compare(_, [ast.In()], [ast.Tuple(items) | ast.List(items)]):
            return {"True", "False"} <= set(map(shape, items))
        case ast.Compare(left, [ast.Is()], _) if any(calls(_origin(left, test))):
            # Two calls that give one object is a real claim; one name on both sides is not.
            return isinstance(left, ast.Name) and shape(claim.comparators) == shape([left])
        case ast.Compare(left, [ast.Eq() | ast.Is() | ast.GtE() | ast.LtE()], [right]):
            if last_name(right) == "approx" and isinstance(right, ast.Call) and right.args:
                right = right.args[0]
            return last_name(right) == "ANY" or _are_the_same(left, right, test)
    return False


def _are_opposites(values: list[ast.expr]) -> bool:
    shapes = set(map(shape, values))
    operators: dict[str, set[type]] = {}
    for value in values:
        if isinstance(value, ast.UnaryOp) and shape(value.operand) in shapes:
            return True
        if isinstance(value, ast.Compare):
            sides = shape([value.left, *value.comparators])
            operators.setdefault(sides, set()).add(type(value.ops[0]))
    return any(pair <= used for used in operators.values() for pair in _OPPOSITES)


def _are_the_same(left: ast.expr, right: ast.expr, test: Function) -> bool:
    if isinstance(left, ast.Constant) and shape(left) == shape(right):
        return True
    if _ABOUT_SAMENESS.search(test.name):
        return False
    return shape(_origin(left, test)) == shape(_origin(right, test))


def _origin(value: ast.expr, test: Function) -> ast.expr:
    """What a name was assigned, provided that nothing has happened since but more assignments."""
    if not isinstance(value, ast.Name):
        return value
    found = None
    for statement in test.body:
        if statement.lineno >= value.lineno:
            break
        if isinstance(statement, ast.Assign) and dotted(statement.targets[0]) == value.id:
            found = statement.value
        elif not isinstance(statement, ast.Assert) and not (
            isinstance(statement, ast.Assign)
            and isinstance(statement.targets[0], ast.Name)
            and (not any(calls(statement)) or shape(statement.value) == shape(found))
        ):
            found = None
    if isinstance(found, ast.Name) and found.lineno < value.lineno:
        return _origin(found, test)
    return found or value


def swallowed(test: Function) -> ast.stmt | ast.expr | None:
    """An assertion whose failure would be caught, and then forgotten."""
    retried = {
        id(n)
        for loop in walk(test)
        if isinstance(loop, ast.For | ast.While)
        for n in walk(loop)
        if _retries(loop)
    }
    for node in walk(test):
        guarded: list[ast.stmt] = []
        if isinstance(node, ast.With):
            for context in (item.context_expr for item in node.items):
                catches = last_name(context) in ("suppress", "raises", "assertRaises")
                if catches and words(context) & _CATCH_ALL:
                    # Expecting a helper to fail is how helpers are tested.
                    direct = last_name(context) == "suppress"
                    guarded = [s for s in node.body if direct or isinstance(s, ast.Assert)]
        elif isinstance(node, ast.Try) and id(node) not in retried and not assertions(*node.orelse):
            if forgets(node, test):
                guarded = node.body
        if caught := assertions(*guarded):
            # `pytest.fail` and `pytest.raises` raise what no ordinary handler catches.
            plain = [
                each for each in caught if each.claim or not dotted(each.node).startswith("pytest.")
            ]
            if plain:
                return plain[0].node
    return None


def _retries(loop: ast.For | ast.While) -> bool:
    return any(isinstance(node, ast.Break | ast.Return) for node in walk(loop))


def forgets(attempt: ast.Try, function: Function) -> bool:
    """Is an error in this `try` dropped, or noted somewhere that nothing looks at?"""
    if any(isinstance(s, ast.Return | ast.Continue | ast.Break) for s in attempt.finalbody):
        return True
    later = [n for n in walk(function) if getattr(n, "lineno", 0) > (attempt.end_lineno or 0)]
    looked_at = words(*(n for n in later if isinstance(n, ast.Name)))
    for handler in attempt.handlers:
        if not handler.type or words(handler.type) & _CATCH_ALL:
            inner = list(walk(*handler.body))
            notes: list[ast.AST] = [n for n in inner if isinstance(n, ast.Assign | ast.AugAssign)]
            notes += [
                n for n in inner if isinstance(n, ast.Call) and last_name(n) in ("append", "add")
            ]
            raises = any(isinstance(n, ast.Raise) for n in inner) or assertions(*handler.body)
            return not raises and not words(*notes) & (looked_at | {"self"})
    return False
