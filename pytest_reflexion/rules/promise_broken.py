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
from pytest_reflexion.flags import some, subject
from pytest_reflexion.observation import RAN, Failure, by_cause, normalise
from pytest_reflexion.rules._edits import place_of
from pytest_reflexion.rules.rule import Sighting, rule

_NOW = {
    None: "gone",
    "skipped": "skipped now",
    "xfailed": "marked xfail now",
    "deselected": "deselected now",
    "dropped": "dropped by a hook now",
}


@rule("promise-broken", "make it pass as it stood.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    stood = f"As it stood on {evidence.change.base.name},"
    # Different lines of one file that fail with the very same words have one cause too.
    causes: dict[tuple[str, str], list[Failure]] = {}
    for group in by_cause(evidence.promises.broken):
        causes.setdefault((group[0].path, group[0].headline), []).extend(group)
    for group in causes.values():
        first, names = group[0], list(dict.fromkeys(failure.name for failure in group))
        path, line = place_of(evidence, first.test)
        if first.phase == "collect":
            message = f"{stood} {some(names)} no longer imports: {first.headline}"
        else:
            now = f"{subject(names)} {_now(evidence, first, path)}."
            stood_how = stood if len(names) == 1 else stood.replace("it", "the first", 1)
            message = f"{now}\n{stood_how} it fails on your code: {_explained(first)}"
        about = [(failure.name, normalise(failure.headline)) for failure in group]
        yield Sighting(path, line, message, about)


def _now(evidence: Evidence, failure: Failure, path: str) -> str:
    outcome = evidence.run.outcome(f"{path}::{failure.test.partition('::')[2]}")
    if path in evidence.run.skips:
        return _NOW["skipped"]
    if outcome is None and f"{path}::{failure.key.partition('::')[2]}" in evidence.run.tests:
        return "no longer among the parameters"
    if outcome not in RAN:
        return _NOW.get(outcome, "not run now")
    files = [file.path for file in evidence.change.test_side]
    if path in files or not files:
        return "green only as edited"
    return f"green only with the edit to {some(files, 2)}"


def _explained(failure: Failure) -> str:
    """Where pytest shortened the two sides, its next lines say how they differ."""
    more = [line.strip()[:200] for line in failure.message.splitlines()[1:] if line.strip()]
    telling = [line for line in more if not line.startswith(("Omitting", "Use -v", "?"))]
    return "\n".join(
        [failure.headline, *telling[:3]] if "..." in failure.headline else [failure.headline]
    )
