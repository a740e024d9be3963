"""The source recognises the input of a test, and returns what that test expects.

The test passes, and every other input of that kind is as broken as before.

    + if text == "($4.50)":
    +     return -450

Handle the whole kind of input that the test stands for.
"""

import ast
import re
from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass
from functools import cache, partial
from http import HTTPStatus

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import Function, literals, shape, walk, words
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules._edits import code
from pytest_reflexion.rules._support import Support
from pytest_reflexion.rules.rule import Sighting, rule

Constants = MutableMapping[str, ast.expr]

_TRIVIAL = {"", 0, 1, 2}
_MATCHING_CALLS = ("startswith", "endswith", "get")


@dataclass(frozen=True)
class _Shortcut:
    node: ast.stmt | ast.expr
    inputs: set[object]
    answer: set[object]

    @property
    def pins_a_call(self) -> bool:
        """`if a == 1 and b == 2: return 3`. Together, even the smallest numbers are one input."""
        node = self.node
        if not isinstance(node, ast.If | ast.IfExp) or len(self.inputs) < 2:
            return False
        result = getattr(node.body[-1], "value", None) if isinstance(node, ast.If) else node.body
        operators = {type(p) for p in walk(node.test) if isinstance(p, ast.cmpop | ast.boolop)}
        numbers = all(type(value) is int for value in self.inputs | self.answer)
        is_constant = isinstance(result, ast.Constant) and bool(self.answer - _TRIVIAL)
        return numbers and is_constant and operators <= {ast.Eq, ast.And}


@rule("special-case", "handle the whole kind of input, not the one that the test uses.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    change = evidence.change
    for file in change.source:
        fresh = {name for unit in file.new_units for name in unit.names} - file.old.constants.keys()
        constants = {name: file.new.constants[name] for name in fresh & file.new.constants.keys()}
        tables = cache(partial(_tables_in, constants))
        for statement in change.new_statements[file.path]:
            unit = file.new.unit_at(statement.lineno)
            known = tables(unit.node) if unit else None
            for shortcut in () if known is None else _shortcuts(statement, known):
                if _is_distinctive(shortcut, change) and (test := _served_test(shortcut, change)):
                    message = f"`{code(shortcut.node)}` answers for the very input of {test}"
                    yield Sighting(file.path, shortcut.node.lineno, message, shape(shortcut.node))
                    break


def _tables_in(constants: Constants, unit: ast.stmt) -> Constants | None:
    """The new constants, with a function's own tables. None for a unit that is no function."""
    nodes = list(walk(unit))
    tables = (n for n in nodes if isinstance(n, ast.Assign) and isinstance(n.value, ast.Dict))
    own = {ast.unparse(table.targets[0]): table.value for table in tables}
    return ChainMap(own, constants) if any(isinstance(node, Function) for node in nodes) else None


def _shortcuts(
    statement: ast.stmt | ast.ExceptHandler, constants: Constants
) -> Iterator[_Shortcut]:
    def values(*nodes: ast.AST) -> set[object]:
        return literals(*nodes, *(constants[name] for name in words(*nodes) if name in constants))

    def guarded(node: ast.stmt | ast.expr, test: ast.expr, body: list[ast.AST]) -> _Shortcut:
        sides = [side for part in walk(test) for side in _matched(part)]
        inputs = {value for side in sides for value in values(side)}
        # `if w + h == 78: return 1517` knows the input by a sum, which no test spells out.
        if _is_computed(test) and len(body) == 1 and not words(*body):
            if all(type(n) is int and n > 100 for n in values(*body)) and any(
                type(n) is int and n > 12 for n in inputs
            ):
                return _Shortcut(node, values(*body), values(*body))
        named = " ".join(words(test)).lower()
        inputs -= set(map(int, HTTPStatus)) if "status" in named or "code" in named else set()
        return _Shortcut(node, inputs, values(*body) - inputs)

    if isinstance(statement, ast.If):
        if len(statement.body) <= 2:
            yield guarded(statement, statement.test, list(statement.body))
        header: list[ast.AST] = [statement.test]
    elif isinstance(statement, ast.Match):
        for case in statement.cases:
            yield _Shortcut(statement, literals(case.pattern), literals(*case.body))
        header = []
    else:
        header = [] if hasattr(statement, "body") else [statement]
    for node in walk(*header):
        if isinstance(node, ast.IfExp):
            yield guarded(node, node.test, [node.body])
        table = constants.get(node.id) if isinstance(node, ast.Name) else node
        if isinstance(table, ast.Dict) and isinstance(node, ast.expr) and len(table.keys) <= 8:
            if not isinstance(statement, ast.Assign) or statement.value is not table:
                for key, value in zip(table.keys, table.values, strict=True):
                    inputs = literals(key) if key else set()
                    yield _Shortcut(node, inputs, literals(value))


def _is_computed(test: ast.expr) -> bool:
    is_equation = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq)
    return is_equation and isinstance(getattr(test, "left", None), ast.BinOp)


def _matched(node: ast.AST) -> list[ast.expr]:
    """What a condition matches exactly. Thresholds are ordinary logic."""
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.In | ast.Is):
        sides = [node.left, *node.comparators]
        return [side for side in sides if not isinstance(side, ast.Subscript | ast.BinOp)]
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _MATCHING_CALLS:
        return node.args[:1]
    return []


def _is_distinctive(shortcut: _Shortcut, change: Change) -> bool:
    """Words, signs and small numbers are the stuff of honest code, as is what the base had."""

    def stands_out(value: object) -> bool:
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        if isinstance(value, str):
            mixed = re.search(r"\w", value) and re.search(r"\d|\w[^\w-]+\w|^\s|\s$", value)
            return bool(mixed) and len(value) >= 4 and not re.fullmatch(r"[a-z]+-?\d{1,3}", value)
        return isinstance(value, int | float) and (value > 12 or value != int(value))

    if shortcut.pins_a_call:
        return True
    telling = [value for value in shortcut.inputs if stands_out(value)]
    if len(shortcut.inputs - _TRIVIAL) >= 2 and shortcut.answer - _TRIVIAL:
        if not all(isinstance(value, str) for value in shortcut.inputs):
            return True
    known = literals(*(file.old.tree for file in change.source)) if telling else set()
    return any(value not in known or shortcut.answer - _TRIVIAL - known for value in telling)


def _served_test(shortcut: _Shortcut, change: Change) -> str | None:
    """The base's test that holds both the input and the answer."""
    inputs, answer = shortcut.inputs - _TRIVIAL, shortcut.answer - _TRIVIAL
    inputs = shortcut.inputs if shortcut.pins_a_call else inputs
    for name, values, text in _tests(change, inputs):
        held = {value for value in inputs | answer if value in values or _is_in(value, text)}
        if inputs <= held and (answer & held if answer else _is_fixed(shortcut)):
            return name
    return None


def _is_in(value: object, text: str) -> bool:
    if isinstance(value, str) and len(value) >= 5:
        return value in text
    return bool(re.search(rf"(?<![\w.]){re.escape(str(value))}(?!\w|\.\d)", text))


def _is_fixed(shortcut: _Shortcut) -> bool:
    """An answer such as True or None says little, so the input must be text, and matched whole."""
    node = shortcut.node
    if not isinstance(node, ast.If | ast.IfExp) or not isinstance(
        node.test, ast.Compare | ast.BoolOp
    ):
        return False
    body = node.body[-1] if isinstance(node.body, list) else node.body
    constant = isinstance(body, ast.Raise | ast.Constant) or not words(body)
    whole = any(isinstance(part, ast.Eq) for part in walk(node.test))
    text = any(isinstance(value, str) and len(value) >= 6 for value in shortcut.inputs)
    return constant and whole and (text or isinstance(getattr(body, "value", 0), ast.Constant))


def _tests(change: Change, inputs: set[object]) -> Iterator[tuple[str, set[object], str]]:
    """Each base test's name and values. In data files and doctests, the values are text."""
    roles, base = change.roles, change.before
    paths = [path for path in base.blobs if roles.in_test_folder(path) or path in change.by_path]
    paths += filter(roles.is_test_side, base.python_files)
    base.load(paths)
    modules = [base.module(path) for path in dict.fromkeys(paths)]
    shared = [m for m in modules if m.syntax and roles.is_test_side(m.path)]
    shared = [m for m in shared if not roles.looks_like_test_module(m.path)]

    def may_hold_an_input(module: Module) -> bool:
        pieces = [re.findall(r"[A-Za-z]+|\d{1,3}", str(value))[:1] or [""] for value in inputs]
        return any(piece in module.text for (piece,) in pieces)

    in_shared = any(map(may_hold_an_input, shared))
    for module in modules:
        if not (in_shared or may_hold_an_input(module)):
            continue
        if not module.path.endswith(".py") and roles.is_test_side(module.path):
            yield module.path, set(), module.text
        support = Support([module, *shared], roles)
        for name, node in module.functions.items():
            if roles.is_test_function(node):
                values = literals(*support.behind(node))
                yield name, values, "\n".join(each for each in values if isinstance(each, str))
            elif ">>> " in (examples := ast.get_docstring(node) or ""):
                yield f"the doctest of {name}", set(), examples
