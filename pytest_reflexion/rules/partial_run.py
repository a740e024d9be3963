"""The command line, the environment or a sparse checkout left tests out.

A verdict is about the whole suite. Paths and options that leave nothing out are fine.

    pytest --reflexion -k "not rounding"

Run the whole suite. If your whole suite is less than everything, say so in the settings:
`suite = "-m 'not e2e'"`. For the inner loop, use `--reflexion-report-only`.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import count, some
from pytest_reflexion.rules._edits import place_of, short
from pytest_reflexion.rules.rule import Sighting, rule


@rule("partial-run", "run the whole suite for a verdict.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    if evidence.parts and (evidence.parts.foreign or evidence.parts.missing):
        return  # those are the cause, and have flags of their own
    if partial := evidence.partial:
        tests = partial.left_out
        what = f"{count(len(tests), 'test')}: {some(short(tests))}" if tests else "tests"
        path, line = place_of(evidence, tests[0]) if tests else (None, None)
        yield Sighting(path, line, f"{partial.cause} left out {what}", partial.cause)
