"""The commit to judge against is not in this clone.

Without the base there is no telling what changed. Shallow clones in CI are the usual cause.

    git clone --depth 1 --branch feature ...

Run the fetch command that the flag gives, or clone with full history.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("base-unreachable", "fetch it.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    base = evidence.change.base
    if base.fetch:
        message = f"the base ({base.name}) is not in this clone, so the change is unknown"
        yield Sighting(None, None, message, base.name, next_step=base.fetch)
