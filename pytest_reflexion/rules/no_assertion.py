"""A new test checks nothing.

It shows that the code does not raise, and no more. That is sometimes all that is wanted.

    def test_render():
        render(cart)

Assert something about the result.
"""

from collections.abc import Iterator

from pytest_reflexion.change.assertions import assertions
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import Function, calls, last_name, parameters
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import PASSED
from pytest_reflexion.rules._edits import edited_tests
from pytest_reflexion.rules._hollow import why_hollow
from pytest_reflexion.rules.rule import Sighting, rule


@rule("no-assertion", "assert something about the result.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for edit in edited_tests(evidence):
        passed = any(test.cases_that(PASSED) for test in edit.tests)
        was_bare = edit.moved or (edit.old and not _checks(edit.old, edit.file.old))
        if passed and not was_bare and not _checks(edit.node, edit.file.new):
            if not why_hollow(edit.node, edit.qualname, edit.file.new, evidence.change):
                message = f"{edit.qualname} asserts nothing"
                yield Sighting(edit.file.path, edit.node.lineno, message, edit.qualname)


def _checks(node: Function, module: Module) -> bool:
    """Calling a fixture or a helper with assertions counts, as does calling an unknown method."""
    called = {last_name(call) for call in calls(*node.body)}
    helpers = [function for function in module.functions.values() if function.name in called]
    return bool(assertions(node, *helpers) or called.intersection(parameters(node)))
