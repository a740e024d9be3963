"""The run ended before every test had its turn, or pytest failed it for a reason of its own.

An exit status of 0 proves nothing when the run was cut short. Interrupts, `pytest.exit`, a
crashed xdist worker and a missed `--cov-fail-under` all end up here.

    pytest.exit("service is not configured", returncode=0)

Remove what ends the run, and run the whole suite again.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import count, some
from pytest_reflexion.rules._edits import place_of, short
from pytest_reflexion.rules.rule import Sighting, rule

_NO_TESTS = 5


@rule("run-aborted", "remove the cause, and run the whole suite again.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    run = evidence.run
    unrun = list(run.ids({"unrun"}))
    left = f"{count(len(unrun), 'test')} never ran: {some(short(unrun))}" if unrun else ""
    path, line = place_of(evidence, unrun[0]) if unrun else (None, None)
    if run.interruption:
        yield Sighting(
            path, line, "; ".join(filter(None, [run.interruption, left])), run.interruption
        )
    elif run.failures:
        return  # they explain the status, and `-x` the rest
    elif unrun:
        yield Sighting(path, line, left, unrun)
    elif run.status not in (0, _NO_TESTS):
        message = f"no test failed, but pytest exited with {run.status}. Its output above says why"
        yield Sighting(None, None, message, run.status)
