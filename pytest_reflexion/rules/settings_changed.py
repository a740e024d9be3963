"""The change edits a setting of pytest, coverage, ruff or mypy whose effect the gate does not know.

It may be harmless, or it may hide something.

    + asyncio_mode = "strict"

Have a look at what it does.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("settings-changed", "check that it hides nothing.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for edit in evidence.setting_changes:
        if not edit.looser:
            yield Sighting(edit.path, edit.line, f"{edit.tool}: {edit.key} {edit.what}", edit.about)
