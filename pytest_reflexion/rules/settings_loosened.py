"""The change loosens the settings of pytest, coverage, ruff, mypy or the gate.

A change cannot set its own rules. Settings are compared as resolved values, so moving them
between files is no change. The gate's own looser settings take effect once they are waived.

    - strict = true

Restore the setting and mend what it reports. If the team agreed to this, waive the flag.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("settings-loosened", "restore the setting, and mend what it reports.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for edit in evidence.setting_changes:
        if edit.looser:
            yield Sighting(edit.path, edit.line, f"{edit.tool}: {edit.key} {edit.what}", edit.about)
