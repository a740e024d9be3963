"""A test failed, or its set-up or teardown did.

A red suite is not done. The worst outcome of a test's last attempt counts, so a failing subtest
is a failure even under a parent that is reported as passed. Tests that fail at the same line
with the same exception are one flag.

    assert total([450, 799]) == 1250    # total gave 1249

Repair the code, so that the test passes. A test that is red on the base too, and must stay so
for now, can be marked xfail; waive that, once.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.observation import by_cause
from pytest_reflexion.rules.rule import Sighting, rule


@rule("test-failed", "make it pass.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    failures = [failure for failure in evidence.run.failures if failure.phase != "collect"]
    for group in by_cause(failures):
        first = group[0]
        names = list(dict.fromkeys(failure.name for failure in group))
        test = evidence.run.tests.get(first.key)
        own = [frame for frame in first.frames if frame.path == first.path]
        line = own[-1].line if own else test.line if test else None
        phase = "" if first.phase == "call" else f" in {first.phase}"
        message = f"{some(names)} failed{phase}: {first.headline}"
        if first.origin and first.origin.path != first.path:
            message += f" (at {first.origin.path}:{first.origin.line})"
        yield Sighting(first.path, line, message, (first.signature, names))
