"""A test named in `required_tests` did not run.

Tests that skip themselves when a database is down make a run look green with nothing checked.

    required_tests = ["tests/integration"]

Start what the test needs, and run again.
"""

import posixpath
from collections.abc import Iterator

from pytest_reflexion.change.members import Members
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.observation import OUTCOMES, RAN
from pytest_reflexion.rules._edits import place_of, short
from pytest_reflexion.rules.rule import Sighting, rule
from pytest_reflexion.settings import matches


@rule("required-skipped", "start what these tests need, and run again.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    run, change = evidence.run, evidence.change
    if evidence.partial or not run.finished:
        return
    for entry in evidence.settings.required_tests:
        # Settings at the top of a monorepo may name a path from there, or one in each member.
        homes = {change.project, *(c.folder for c in change.configs("reflexion") if c.path)}
        pattern = [posixpath.join(home, entry) for home in sorted(homes)]
        idle = dict.fromkeys([*run.ids(set(OUTCOMES) - RAN), *run.skips])
        skipped = [t for t in idle if matches(t, pattern) or matches(t.partition("[")[0], pattern)]
        skipped += [
            t for t in run.skips if "::" not in t and any(p.startswith(f"{t}::") for p in pattern)
        ]
        if skipped:
            reason = run.skips.get(skipped[0], "left out")
            message = f"{some(short(skipped))} must run, and did not: {reason}"
            yield Sighting(*place_of(evidence, skipped[0]), message, skipped)
        elif not any(matches(test, pattern) for test in [*run.tests, *run.ids(RAN)]):
            if _is_another_members(pattern, evidence):
                continue
            message = f"required_tests names {entry!r}, and no such test ran"
            yield Sighting(None, None, message, entry, next_step="restore it, or mend the setting.")


def _is_another_members(pattern: list[str], evidence: Evidence) -> bool:
    """Then that member's own run answers for it."""
    change, files = evidence.change, [each.partition("::")[0] for each in pattern]
    named = {path for path in change.after.python_files if matches(path, files)}
    collected = named.intersection(test.path for test in evidence.run.tests.values())
    members = Members(change.after, ())
    return bool(named and not collected) and all(
        home != change.project
        and members.is_proper(home)
        and not evidence.settings.excludes(f"{home}/")
        for home in set(map(members.of, named))
    )
