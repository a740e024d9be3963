"""Too few of the changed statements were run by a test.

It blocks below `min_coverage` (80% unless set), once five or more are missed. Nothing is rounded.
Moved, reformatted and renamed code is not changed. A module that nothing imports is uncovered, and
a `pragma: no cover` that the change adds excuses nothing.

    def points_for(order):    # nine statements, and no test calls it

Write tests that run the lines named.
"""

import math
from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence, FileCoverage
from pytest_reflexion.flags import count, some
from pytest_reflexion.rules.rule import Sighting, rule

FEWEST_MISSED = 5


@rule("changed-coverage", "write a test that runs them.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    coverage, settings = evidence.coverage, evidence.settings
    if not coverage or not settings.coverage or evidence.partial or not evidence.run.finished:
        return
    files = {p: f for p, f in coverage.changed.items() if not settings.excludes(p)}
    if coverage.problem:
        unknown = [path for path, file in files.items() if file.unmeasured]
        if sum(len(files[path].unmeasured) for path in unknown) >= FEWEST_MISSED:
            message = f"the changed lines were not measured: {coverage.problem}"
            texts = [evidence.change.after.module(path).text for path in unknown]
            yield Sighting(unknown[0], None, message, texts, next_step="run again without that.")
        return
    covered = sum(len(file.covered) for file in files.values())
    missed = sum(len(file.missed) for file in files.values())
    # A failing test stops short of lines that it would have run.
    if evidence.run.failures or missed < FEWEST_MISSED:
        return
    if 100 * covered >= settings.min_coverage * (covered + missed):
        return
    share = math.floor(1000 * covered / (covered + missed)) / 10
    short = {
        path: file
        for path, file in sorted(files.items(), key=lambda pair: -len(pair[1].missed))
        if 100 * len(file.covered) < settings.min_coverage * (len(file.covered) + len(file.missed))
    }
    # A file with a gap of its own gets its own flag. Stray lines in many files are one cause.
    strays = [path for path, file in short.items() if len(file.missed) < FEWEST_MISSED]
    for first, *others in [[path] for path in short if path not in strays] + [strays] * bool(
        strays
    ):
        number = sum(len(short[path].missed) for path in (first, *others))
        places = [_ranges(short[first])] + [f"{path} {_ranges(short[path])}" for path in others]
        message = (
            f"no test runs {count(number, 'changed statement')}: {'; '.join(places[:8])}\n"
            f"Of the whole change {share:g}% ran, and {settings.min_coverage:g}% must."
        )
        module = evidence.change.after.module
        about = [module(path).line(n) for path in (first, *others) for n in short[path].missed]
        yield Sighting(first, short[first].missed[0], message, about)


def _ranges(file: FileCoverage) -> str:
    missed, covered = file.missed, file.covered
    runs: list[list[int]] = []
    for line in missed:
        if runs and line - runs[-1][1] <= 3 and not any(runs[-1][1] < n < line for n in covered):
            runs[-1][1] = line
        else:
            runs.append([line, line])
    spans = [str(first) if first == last else f"{first}-{last}" for first, last in runs]
    return f"line{'s' * (len(missed) > 1)} {some(spans, 8)}"
