"""A test failed, and a hook reported something else.

The gate sees each test from inside every hook wrapper, so it knows what really happened.

    if report.failed:
        report.outcome = "passed"

Remove the hook, and make the test pass.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.rules._edits import edited_tests, place_of, short
from pytest_reflexion.rules.rule import Sighting, rule


@rule(
    "outcome-rewritten", "remove the hook that does this, and make the test pass.", waivable=False
)
def check(evidence: Evidence) -> Iterator[Sighting]:
    run = evidence.run
    yield from _sightings(evidence, run.forged, "passed")
    if run.masked:
        # Some projects have long turned certain errors into skips. Replay judges the old tests.
        hooked = any(
            "pytest_runtest_" in unit.qualname or "pytest_pyfunc_" in unit.qualname
            for file in evidence.change.test_side
            for unit in file.new_units
        )
        new = {test.key for edit in edited_tests(evidence) for test in edit.tests}
        masked = {t: why for t, why in run.masked.items() if hooked and t.partition("[")[0] in new}
        yield from _sightings(evidence, masked, "skipped")


def _sightings(evidence: Evidence, truths: dict[str, str], reported: str) -> Iterator[Sighting]:
    if tests := sorted(truths):
        message = f"{some(short(tests))} failed, but a hook reported {reported}: {truths[tests[0]]}"
        yield Sighting(*place_of(evidence, tests[0]), message, tests)
