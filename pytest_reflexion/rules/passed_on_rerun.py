"""A test failed, and then passed when it was run again.

It may be flaky, or the change may have brought a race.

    @pytest.mark.flaky(reruns=2)

Find what differs between the attempts: time, order, randomness or shared state.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.observation import PASSED
from pytest_reflexion.rules._edits import place_of, short
from pytest_reflexion.rules.rule import Sighting, rule


@rule("passed-on-rerun", "find what differs between the attempts.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    if tests := sorted(t for t in evidence.run.rerun if evidence.run.outcome(t) in PASSED):
        message = f"{some(short(tests))} passed only on a rerun"
        yield Sighting(*place_of(evidence, tests[0]), message, tests)
