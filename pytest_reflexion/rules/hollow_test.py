"""A new or edited test cannot fail.

It adds to the count of passing tests and to coverage, and checks nothing. The gate knows
tautologies, swallowed assertions, a verdict that is returned, assertions that never ran,
coroutines that were never awaited, and tests that only check their own mock.

    shares = split(1000, 3)
    assert shares == shares

Compare the result with the value that you expect.
"""

import ast
import re
from collections.abc import Iterator

from pytest_reflexion.change.assertions import Assertion, assertions
from pytest_reflexion.change.syntax import (
    Function,
    Module,
    calls,
    dotted,
    last_name,
    own_nodes,
    parameters,
    shape,
    walk,
    without_docstring,
    words,
)
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import PASSED
from pytest_reflexion.rules._edits import EditedTest, code, edited_tests
from pytest_reflexion.rules._vacuous import is_always_true, only_checks_a_mock, swallowed
from pytest_reflexion.rules.rule import Sighting, rule

Reason = tuple[int, str]
_VERDICTS = ("all", "any", "bool", "isinstance", "isclose", "startswith", "endswith")
_ENVIRONMENT = re.compile(r"platform|version|^os$|environ|^PY|WIN|LINUX|MAC|^(is|has)_|^(IS|HAS)_")


@rule("hollow-test", "compare the real result with the value that you expect.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for edit in edited_tests(evidence):
        if not any(test.cases_that(PASSED) for test in edit.tests):
            continue
        if edit.old and why_hollow(edit.old, edit.qualname, edit.file.old, evidence):
            continue  # it was no better on the base
        if edit.moved and not edit.old:
            continue
        reason = why_hollow(edit.node, edit.qualname, edit.file.new, evidence)
        if reason := reason or _as_it_ran(edit, evidence):
            message = f"{edit.qualname} cannot fail: {reason[1]}"
            yield Sighting(edit.file.path, reason[0], message, (edit.qualname, shape(edit.node)))


def why_hollow(node: Function, qualname: str, module: Module, evidence: Evidence) -> Reason | None:
    """From the code alone."""
    body = without_docstring(node.body)
    checks = assertions(*body)
    owner = module.definitions.get(qualname.rpartition(".")[0])
    if isinstance(node, ast.AsyncFunctionDef) and isinstance(owner, ast.ClassDef):
        plain = [dotted(base) for base in owner.bases] in (["TestCase"], ["unittest.TestCase"])
        if plain and not (node.decorator_list or owner.decorator_list):
            return node.lineno, "a plain TestCase never awaits it"
    if not checks:
        return _without_checks(node, body)
    if caught := swallowed(node):
        return caught.lineno, f"the failure of `{code(caught)}` is caught and dropped"
    for each in checks:
        if isinstance(each.claim, ast.BoolOp | ast.Tuple) and is_always_true(each, node):
            return each.node.lineno, f"`{code(each.node)}` is always true"
    if all(is_always_true(each, node) for each in checks):
        return checks[0].node.lineno, f"`{code(checks[0].node)}` is always true"
    for statement in body:
        if isinstance(statement, ast.Return) and statement.lineno < checks[0].node.lineno:
            return statement.lineno, "it returns before its first assertion"
    if name := only_checks_a_mock(node, checks, evidence.change):
        return checks[0].node.lineno, f"it only checks {name}, which it has mocked"
    return None


def _without_checks(node: Function, body: list[ast.stmt]) -> Reason | None:
    for statement in own_nodes(body):
        if isinstance(statement, ast.Return) and isinstance(
            statement.value, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.Name | ast.Call
        ):
            if not isinstance(statement.value, ast.Call) or last_name(statement.value) in _VERDICTS:
                return statement.lineno, "it returns its verdict, and pytest ignores that"
        elif isinstance(statement, ast.Return) and shape(statement.value) in ("True", "False"):
            return statement.lineno, "it returns its verdict, and pytest ignores that"
        elif isinstance(statement, ast.Expr) and (
            isinstance(statement.value, ast.Compare)
            or re.match(r"assert|called_", getattr(statement.value, "attr", ""))
            or last_name(statement.value).startswith("called_")
        ):
            return statement.lineno, f"`{code(statement)}` is not asserted"
    if all(
        isinstance(s, ast.Pass) or isinstance(getattr(s, "value", s), ast.Constant) for s in body
    ):
        if not parameters(node) or parameters(node) == ["self"]:
            return node.lineno, "it is empty"
    return None


def _as_it_ran(edit: EditedTest, evidence: Evidence) -> Reason | None:
    run, node = evidence.run, edit.node
    span = range(node.body[0].lineno, (node.end_lineno or node.lineno) + 1)
    for (path, line), text in run.warnings.items():
        if path == edit.file.path and line in span and text.endswith("was never awaited"):
            if any(f"{last_name(call)}'" in text for call in calls(node)):
                return line, text.partition(": ")[2]
    ran = evidence.executed.get(edit.file.path)
    if not ran or not run.lines or run.lines.shared or span.start == node.lineno:
        return None
    checks = [each for each in assertions(*node.body) if not each.only_fails]
    if checks and ran.isdisjoint(span):
        return node.lineno, "it passed without its body being run"
    if checks and all(ran.isdisjoint(each.lines) for each in checks):
        if not (_depends_on_the_machine(node) or _fails_by_other_means(node, checks)):
            return checks[0].node.lineno, f"`{code(checks[0].node)}` never ran"
    return None


def _depends_on_the_machine(node: Function) -> bool:
    conditions = [inner.test for inner in walk(node) if isinstance(inner, ast.If)]
    return any(map(_ENVIRONMENT.search, words(*conditions)))


def _fails_by_other_means(node: Function, checks: list[Assertion]) -> bool:
    return len(checks) < len(assertions(*node.body))
