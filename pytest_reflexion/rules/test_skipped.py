"""A test that ran on the base is now skipped, marked xfail, deselected or dropped by a hook.

It may pass today, but it no longer guards anything. A skip whose condition is false here is fine.

    + @pytest.mark.skip(reason="later")
      def test_total(): ...

Let it run again. If it has to rest, waive the flag with the reason.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import subject
from pytest_reflexion.rules._edits import place_of, short
from pytest_reflexion.rules.rule import Sighting, rule

_STATES = {
    "xfailed": "marked xfail",
    "xpassed": "marked xfail",
    "dropped": "dropped by a collection hook",
}


@rule("test-skipped", "let it run again.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    groups: dict[tuple[str, str], list[str]] = {}
    for lost in evidence.promises.lost:
        path = place_of(evidence, lost.test.key)[0]
        if now := lost.now or (path in evidence.run.skips and "skipped"):
            tests = groups.setdefault((path, _STATES.get(now, now)), [])
            tests += [lost.test.key + case for case in lost.cases]
    for (path, state), tests in groups.items():
        reason = evidence.run.skips.get(tests[0]) or evidence.run.skips.get(path)
        message = f"{subject(short(tests))} {state} now" + f" ({reason})" * bool(reason)
        message += f", after running on {evidence.change.base.name}"
        yield Sighting(*place_of(evidence, tests[0]), message, (state, short(tests), reason))
