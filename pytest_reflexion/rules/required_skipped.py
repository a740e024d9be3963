"""A test named in `required_tests` did not run.

Tests that skip themselves when a database is down make a run look green with nothing checked.

    required_tests = ["tests/integration"]

Start what the test needs, and run again.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.observation import OUTCOMES, RAN
from pytest_reflexion.rules._edits import place_of, short
from pytest_reflexion.rules.rule import Sighting, rule
from pytest_reflexion.settings import matches


@rule("required-skipped", "start what these tests need, and run again.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    run, project = evidence.run, evidence.change.project
    if evidence.partial or not run.finished:
        return
    for entry in evidence.settings.required_tests:
        pattern = [f"{project}/{entry}" if project else entry]
        idle = dict.fromkeys([*run.ids(set(OUTCOMES) - RAN), *run.skips])
        skipped = [t for t in idle if matches(t, pattern) or matches(t.partition("[")[0], pattern)]
        skipped += [t for t in run.skips if "::" not in t and pattern[0].startswith(f"{t}::")]
        if skipped:
            reason = run.skips.get(skipped[0], "left out")
            message = f"{some(short(skipped))} must run, and did not: {reason}"
            yield Sighting(*place_of(evidence, skipped[0]), message, skipped)
        elif not any(matches(test, pattern) for test in [*run.tests, *run.ids(RAN)]):
            message = f"required_tests names {entry!r}, and no such test ran"
            yield Sighting(None, None, message, entry, next_step="restore it, or mend the setting.")
