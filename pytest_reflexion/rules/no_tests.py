"""No test ran: none was found, or all were skipped or deselected.

With no tests there is no evidence.

    collected 0 items

Write a test for the change, or check `testpaths` and the names of the test files.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import RAN
from pytest_reflexion.rules.rule import Sighting, rule


@rule("no-tests", "write a test, or check where pytest looks for them.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    run = evidence.run
    if run.finished and run.status in (0, 5) and not evidence.partial and not any(run.ids(RAN)):
        yield Sighting(None, None, "no test ran")
