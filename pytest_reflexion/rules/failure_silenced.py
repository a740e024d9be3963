"""A new test caught a fault, and was then removed or weakened with the fault left in.

The gate keeps the failing form of each new test, and runs it again once that test is edited. This
needs the history in `.reflexion/`, so it works where the test was seen to fail.

    - assert split(1000, 3) == [334, 333, 333]
    + assert len(split(1000, 3)) == 3

Put the check back and fix the code. Correcting an expected value only warns.
"""

import ast
from collections.abc import Iterator

from pytest_reflexion.change.assertions import Assertion, assertions
from pytest_reflexion.change.syntax import Function, calls, last_name, literals, shape, words
from pytest_reflexion.evidence import Evidence, Witness
from pytest_reflexion.observation import PASSED
from pytest_reflexion.rules._edits import code, edited_tests, place_of
from pytest_reflexion.rules.rule import Sighting, rule

# Each maps many results to one.
_BLURRING = {"abs", "round", "len", "bool", "int", "sum", "min", "max", "type", "any", "set"}
_BLURRING |= {"lower", "upper", "casefold", "strip", "replace"}


@rule("failure-silenced", "put the check back, and fix the code.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for witness in evidence.promises.silenced:
        failure = witness.failure
        then = witness.module.functions.get(failure.qualname)
        if not then:
            continue
        running = [e for e in edited_tests(evidence) if any(t.cases_that(PASSED) for t in e.tests)]
        same = [edit.node for edit in running if edit.qualname == failure.qualname]
        now = same or [edit.node for edit in running]
        place, about = place_of(evidence, failure.test), (failure.name, failure.signature)
        said = f"{failure.name} caught a fault that is still there ({failure.headline})"
        lost = _lost_checks(witness, then, now)
        if _lost_its_case(witness, evidence):
            yield Sighting(*place, f"{said}, and that case was dropped", about)
        elif weakened := [each for each in lost if not _is_corrected(each, now)]:
            fate = f"`{code(weakened[0].node)}` was weakened" if same else "it no longer runs"
            yield Sighting(*place, f"{said}, and {fate}", about)
        elif not (same or assertions(then)):
            yield Sighting(*place, f"{said}, and it no longer runs", about)
        elif lost:
            message = f"{failure.name} failed ({failure.headline}), and the test was changed to fit"
            yield Sighting(*place, message, about, "warn", "make sure that the test was at fault.")


def _lost_checks(witness: Witness, then: Function, now: list[Function]) -> list[Assertion]:
    """The assertion that failed, or all of them where the code raised before it got to one."""
    lines = {frame.line for frame in witness.failure.frames if frame.path == witness.failure.path}
    checks = assertions(then)
    failing = [each for each in checks if not lines.isdisjoint(each.lines)] or checks
    kept = {shape(each.content) for each in assertions(*now)}
    return [each for each in failing if shape(each.content) not in kept]


def _lost_its_case(witness: Witness, evidence: Evidence) -> bool:
    test = evidence.run.tests.get(witness.failure.key)
    if not test or witness.failure.test == witness.failure.key:
        return False
    outcome = evidence.run.outcome(witness.failure.test)
    fewer = len(test.cases) < witness.cases
    return outcome not in PASSED if outcome else fewer


def _is_corrected(old: Assertion, now: list[Function]) -> bool:
    """Is there a check as exact as this one, of the same thing or for the same value?"""
    for new in assertions(*now):
        was, claim = old.claim, new.claim
        if _tolerances(new) - _tolerances(old):
            continue
        if isinstance(was, ast.Compare) and isinstance(claim, ast.Compare):
            exact = isinstance(claim.ops[0], ast.Eq | ast.Is) or shape(claim.ops) == shape(was.ops)
            same_subject = shape(claim.left) == shape(was.left)
            same_value = shape(claim.comparators) == shape(was.comparators) or (
                literals(*claim.comparators) == literals(*was.comparators) != set()
            )
            blurred = _BLURRING & words(claim) - words(was)
            if exact and not blurred and (same_subject or same_value):
                return True
        elif was is None and claim is None:
            if last_name(old.node) == last_name(new.node) and "Exception" not in words(new.node):
                return True
        elif was and not isinstance(was, ast.Compare) and claim and words(was) <= words(claim):
            return not isinstance(claim, ast.BoolOp)
    return False


def _tolerances(assertion: Assertion) -> set[str]:
    names = ("abs", "rel", "delta", "places", "abs_tol", "rel_tol", "atol", "rtol")
    return {shape(k) for call in calls(assertion.node) for k in call.keywords if k.arg in names}
