"""The change takes the project's line coverage below its own `fail_under`.

The exact figure counts, so 79.6% does not pass for 80%. A project that was below its threshold on
the base is not blocked for that.

    [tool.coverage.report]
    fail_under = 95

Test the new code, or restore the tests that ran the old.
"""

import math
from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("total-coverage", "test the lines that no test runs.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    coverage = evidence.coverage
    if (
        not (coverage and coverage.fail_under and evidence.settings.coverage)
        or evidence.run.failures
    ):
        return
    total, before = coverage.total, coverage.base_total
    if total is not None and before is not None and total < coverage.fail_under <= before:
        missed = [(path, file.missed[0]) for path, file in coverage.changed.items() if file.missed]
        path, line = missed[0] if missed else (evidence.change.configs("coverage")[1].path, None)
        message = (
            f"total coverage fell from {before:.2f}% to {math.floor(total * 100) / 100:.2f}%, "
            f"below the project's fail_under of {coverage.fail_under:g}"
        )
        yield Sighting(path, line, message, round(total, 2))
