"""A part that was given to `reflexion merge` is from another tree.

Evidence holds for the files that it was gathered on. Such a part is left out of the union.

    pytest --reflexion-shard 1.json    # and then a file is edited, before the merge

Run every part, and the merge, on the same checkout.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import subject
from pytest_reflexion.rules.rule import Sighting, rule


@rule("foreign-part", "run every part on this very tree, and merge again.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    if evidence.parts and (foreign := evidence.parts.foreign):
        message = f"{subject(list(foreign))} from another tree: {next(iter(foreign.values()))}"
        yield Sighting(None, None, message, list(foreign))
