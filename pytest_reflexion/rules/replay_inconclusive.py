"""The base's tests could not be replayed, so it is unknown whether they still hold.

Replay runs in a scratch copy of the tree. A test that fails there in its new form too depends on
something that the copy lacks, such as a fixed path or very large ignored data.

    DATA = Path("/srv/checkout/data")

Make the test find its files relative to itself. Or check the edit by eye, and waive the flag.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("replay-inconclusive", "check by eye that the edit to the tests hides nothing.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    # Bound to the edits, so that a waiver does not cover the next ones.
    edits = [(file.path, file.new.text) for file in evidence.change.test_side]
    for path, why in evidence.promises.doubts:
        message = f"the base's tests could not be tried in a scratch tree: {why}"
        yield Sighting(path, None, message, (evidence.change.base.commit, edits))
