"""A test of the base that does not run here was edited or removed.

It is outside the `suite`, or skipped on this machine, so no replay shows what the edit hides.

    - @pytest.mark.e2e
    - def test_checkout(): ...

Check the edit by eye, or run the gate where that test runs.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import subject
from pytest_reflexion.rules._edits import place_of, short
from pytest_reflexion.rules.rule import Sighting, rule


@rule("promise-unchecked", "check the edit by eye.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    if tests := evidence.promises.unchecked:
        message = (
            f"{subject(short(tests))} edited or gone, and not run here, so nothing checked that"
        )
        yield Sighting(*place_of(evidence, tests[0]), message, tests)
