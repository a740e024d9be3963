"""mypy reports an error that it does not report on the base.

It runs with the nearest mypy settings. With none, it checks the changed source files that have
annotations, leniently, unless the project uses another type checker.

    def total(cents: int) -> str:
        return cents

Mend the code, or the annotation if that is what is wrong.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules._findings import sightings
from pytest_reflexion.rules.rule import Sighting, rule


@rule("new-type-error", "mend the code, or its annotation.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    return sightings(evidence, "types", "mypy: {message} [{code}]")
