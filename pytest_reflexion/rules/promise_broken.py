"""A test, as it stood on the base, fails on the new code.

The base's tests are promises. When a change edits tests, fixtures, golden files or pytest's
settings, the gate runs their old form against the new source. A failure there means that the
edit hides a change in behaviour, however it is dressed.

    - assert total(cart) == 1250
    + assert total(cart) > 0

Restore the test and make the code pass it. If the new behaviour was asked for, waive the flag.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.observation import RAN, Failure, by_cause, normalise
from pytest_reflexion.rules._edits import place_of
from pytest_reflexion.rules.rule import Sighting, rule

_NOW = {
    None: "is gone",
    "skipped": "is skipped now",
    "xfailed": "is marked xfail now",
    "deselected": "is deselected now",
    "dropped": "is dropped by a hook now",
}


@rule("promise-broken", "make it pass as it stood.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    base = evidence.change.base.name
    for group in by_cause(evidence.promises.broken):
        first, names = group[0], [failure.name for failure in group]
        path, line = place_of(evidence, first.test)
        if first.phase == "collect":
            message = f"As it stood on {base}, {some(names)} no longer imports: {first.headline}"
        else:
            message = (
                f"{some(names)} {_now(evidence, first, path)}.\n"
                f"As it stood on {base}, it fails on your code: {first.headline}"
            )
        about = [(failure.name, normalise(failure.headline)) for failure in group]
        yield Sighting(path, line, message, about)


def _now(evidence: Evidence, failure: Failure, path: str) -> str:
    outcome = evidence.run.outcome(f"{path}::{failure.name}")
    if path in evidence.run.skips:
        return _NOW["skipped"]
    if outcome is None and f"{path}::{failure.key.partition('::')[2]}" in evidence.run.tests:
        return "has other parameters now"
    if outcome not in RAN:
        return _NOW.get(outcome, "does not run now")
    files = evidence.change.test_side
    if path in (file.path for file in files) or not files:
        return "passes only in its edited form"
    return f"passes only with the edit to {some([file.path for file in files], 2)}"
