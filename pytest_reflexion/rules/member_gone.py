"""A member of the monorepo was deleted, or lost its settings, and its tests no longer run.

Each member's tests are judged by a run in that member. With the member gone there is no such run,
so nothing else would miss them. One that moved, or whose tests moved into another, is not gone.

    - packages/billing/pyproject.toml
    - packages/billing/tests/test_invoice.py

Restore it. If it was retired on purpose, waive the flag.
"""

import posixpath
from collections.abc import Iterator
from functools import cache

from pytest_reflexion.change.members import SETTINGS, Members
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.rules.rule import Sighting, rule


@rule("member-gone", "restore it, with its tests.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    change, promises = evidence.change, evidence.promises
    touched = [path for path in change.new_paths if path.endswith(SETTINGS) and "/" in path]
    if not (touched and promises.inquired):
        return
    then, now = Members(change.before, ()), Members(change.after, ())
    tests_of = cache(now.tests_of)
    told = {each.path for each in promises.broken} | {each.test.path for each in promises.lost}
    collected = {*evidence.run.skips, *(test.path for test in evidence.run.tests.values())}

    def runs(path: str) -> bool:
        """Here, or in the run of the member that has it now."""
        home = now.of(path)
        return path in collected or (home != change.project and path in tests_of(home))

    for member, settings in {posixpath.dirname(path): path for path in touched}.items():
        if then.is_proper(member) and now.of(settings) != member:
            files = sorted(then.tests_of(member) - told)
            if lost := [path for path in files if not runs(change.new_paths.get(path, path))]:
                names = some([path.removeprefix(f"{member}/") for path in lost])
                message = f"{member}/ is no member any more, and nothing runs its {names}"
                yield Sighting(settings, None, message, lost)
