"""`reflexion merge` got fewer parts than it was told to expect.

A shard whose job died leaves no file. Its tests may have run on another platform, and then
nothing else would show the gap. Copies of one part count once.

    reflexion merge --parts 4 parts/1.json parts/2.json parts/3.json

Find the job that left no part, and run it again.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("part-missing", "run the jobs that left no part, and merge again.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    if (parts := evidence.parts) and parts.expected and parts.missing:
        message = f"only {parts.expected - parts.missing} of {parts.expected} parts were given"
        yield Sighting(None, None, message, parts.missing)
