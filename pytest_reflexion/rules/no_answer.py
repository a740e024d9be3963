"""A check crashed, hung or is not installed.

Missing evidence is never a pass. A checker that the project never configured only warns.

    mypy: still running after 600 s, so it was stopped

Run the tool yourself to see what is wrong. `timeout` in the settings gives it longer.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule(
    "no-answer",
    "run that tool yourself to see what is wrong. A slow one needs a longer `timeout` setting.",
    waivable=False,
)
def check(evidence: Evidence) -> Iterator[Sighting]:
    for result in evidence.checks:
        if result.status == "no-answer" and evidence.settings.asks_for(result.name):
            yield Sighting(
                None, None, result.detail, result.name, "block" if result.configured else "warn"
            )
