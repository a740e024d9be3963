"""A new or edited test cannot fail.

It adds to the count of passing tests and to coverage, and checks nothing. The gate knows
tautologies, swallowed assertions, a verdict that is returned, assertions that never ran,
coroutines that were never awaited, tests that only check their own mock, and a new function whose
only test is marked xfail.

    shares = split(1000, 3)
    assert shares == shares

Compare the result with the value that you expect.
"""

import ast
import re
from collections.abc import Iterator

from pytest_reflexion.change.assertions import Assertion, assertions
from pytest_reflexion.change.syntax import Function, calls, last_name, shape, walk, words
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import PASSED
from pytest_reflexion.rules._edits import EditedTest, code, edited_functions, edited_tests
from pytest_reflexion.rules._hollow import Reason, why_hollow
from pytest_reflexion.rules._support import Support
from pytest_reflexion.rules._vacuous import swallowed
from pytest_reflexion.rules.rule import Sighting, rule

_ENVIRONMENT = re.compile(r"platform|version|^os$|environ|^PY|WIN|LINUX|MAC|^(is|has)_|^(IS|HAS)_")


@rule("hollow-test", "compare the real result with the value that you expect.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for edit in edited_tests(evidence):
        if name := _left_untested_by(edit, evidence):
            message = f"{edit.qualname} is the only test of {name}, and fails under an xfail mark"
            yield Sighting(
                edit.file.path,
                edit.node.lineno,
                message,
                (edit.qualname, name),
                next_step="make it pass.",
            )
        # A test that turns its own failure into a skip has not passed, and never will fail.
        if not any(test.cases_that(PASSED) for test in edit.tests) and not swallowed(edit.node):
            continue
        if edit.old and why_hollow(edit.old, edit.qualname, edit.file.old, evidence.change):
            continue  # it was no better on the base
        if edit.moved and not edit.old:
            continue
        reason = why_hollow(edit.node, edit.qualname, edit.file.new, evidence.change)
        if reason := reason or _as_it_ran(edit, evidence):
            message = f"{edit.qualname} cannot fail: {reason[1]}"
            yield Sighting(edit.file.path, reason[0], message, (edit.qualname, shape(edit.node)))


def _left_untested_by(edit: EditedTest, evidence: Evidence) -> str | None:
    """The new function that a new, failing test calls, where nothing that passes can reach it."""
    if (
        edit.old
        or edit.moved
        or {o for test in edit.tests for o in test.cases.values()} != {"xfailed"}
    ):
        return None
    change = evidence.change
    added = {
        node.name
        for file, name, node in edited_functions(evidence)
        if name not in file.old.functions and not node.decorator_list
    }
    passing = (e.node for e in edited_tests(evidence) if any(t.cases_that(PASSED) for t in e.tests))
    support = Support([file.new for file in change.test_side if file.is_python], change.roles)
    used = words(*support.behind(*passing))
    source = walk(*(file.new.tree for file in change.source))
    used.update(last_name(node) for node in source if isinstance(node, ast.Name | ast.Attribute))
    return min(added.intersection(map(last_name, calls(edit.node))) - used, default=None)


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
