"""The checks in a test's code."""

import ast
import re
from dataclasses import dataclass

from pytest_reflexion.change.syntax import dotted, last_name, walk

_CHECKING_CALL = re.compile(r"_?(?:assert|expect|check|verify)\w*|raises|warns|deprecated_call")
_OPERATORS: dict[str, type[ast.cmpop]] = {
    "Equal": ast.Eq,
    "NotEqual": ast.NotEq,
    "Is": ast.Is,
    "In": ast.In,
    "NotIn": ast.NotIn,
    "Greater": ast.Gt,
    "GreaterEqual": ast.GtE,
    "Less": ast.Lt,
    "LessEqual": ast.LtE,
}


@dataclass(frozen=True)
class Assertion:
    node: ast.stmt | ast.expr
    claim: ast.expr | None  # what must be true; None for a helper or an expected exception

    @property
    def lines(self) -> range:
        return range(self.node.lineno, (self.node.end_lineno or self.node.lineno) + 1)

    @property
    def only_fails(self) -> bool:
        """`pytest.fail()` and the like, which a passing test never reaches."""
        false = isinstance(self.claim, ast.Constant) and not self.claim.value
        return false or isinstance(self.node, ast.Raise) or last_name(self.node) == "fail"

    @property
    def content(self) -> ast.AST:
        """The assertion without its message."""
        return self.claim or self.node


def assertions(*nodes: ast.AST) -> list[Assertion]:
    found = []
    for node in walk(*nodes):
        if isinstance(node, ast.Assert):
            found.append(Assertion(node, node.test))
        elif isinstance(node, ast.Raise) and last_name(node.exc) == "AssertionError":
            found.append(Assertion(node, None))
        elif isinstance(node, ast.Call) and (
            _CHECKING_CALL.fullmatch(last_name(node)) or last_name(node) == "fail"
        ):
            found.append(Assertion(node, _claim(node)))
    # In `assert check(x)`, the call is what is being tested.
    inner = {id(n) for a in found if isinstance(a.node, ast.Assert) for n in walk(a.node.test)}
    return sorted((a for a in found if id(a.node) not in inner), key=lambda a: a.node.lineno)


def _claim(call: ast.Call) -> ast.expr | None:
    """unittest's assertions, as the expressions that pytest's style would use."""
    if not dotted(call).startswith("self.assert") or not call.args:
        return None
    kind = re.sub(r"^assert(List|Dict|Set|Tuple|Sequence|MultiLine)?", "", last_name(call))
    first, *rest = call.args
    if kind in _OPERATORS and rest:
        return ast.Compare(first, [_OPERATORS[kind]()], rest[:1])
    if kind in ("IsNone", "IsNotNone"):
        return ast.Compare(
            first, [ast.Is() if kind == "IsNone" else ast.IsNot()], [ast.Constant(None)]
        )
    return {"True": first, "False": ast.UnaryOp(ast.Not(), first)}.get(kind)
