"""The change takes out a fix that the memory holds.

The failure that it cured may be back, whether or not a test shows it today.

    - offset = (page - 1) * size
    + offset = page * size

See the fix with `reflexion memory show ID`, and keep it unless it is no longer needed.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("fix-undone", "keep the fix, unless it is no longer needed.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for path, line, message in evidence.undone_fixes:
        yield Sighting(path, line, message, message)
