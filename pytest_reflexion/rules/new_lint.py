"""ruff reports something that it does not report on the base.

Changed files are checked with the nearest ruff settings. With none, only what is a bug anywhere
counts: syntax errors and undefined names. Old findings never block, wherever their lines move.

    import os    # F401 imported but unused

Mend the line. `ruff check --fix` mends many by itself.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules._findings import sightings
from pytest_reflexion.rules.rule import Sighting, rule


@rule("new-lint", "mend the line.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    return sightings(evidence, "lint", "ruff {code}: {message}")
