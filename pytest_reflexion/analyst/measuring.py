"""Coverage evidence, with the further runs that it sometimes takes."""

from dataclasses import replace

from pytest_reflexion.change.change import Change
from pytest_reflexion.collect.coverage import Analysis
from pytest_reflexion.evidence import Coverage
from pytest_reflexion.observation import Observation
from pytest_reflexion.observe.brief import Selection
from pytest_reflexion.replay.runner import NoReplay, Runner
from pytest_reflexion.rules.changed_coverage import FEWEST_MISSED


def measure(
    analysis: Analysis,
    change: Change,
    run: Observation,
    executed: dict[str, set[int]],
    runner: Runner,
) -> Coverage:
    if not run.finished:
        return Coverage(problem="the run did not finish")
    coverage = analysis.measure(change, run, executed)
    if run.failures or not run.lines:
        return coverage
    hidden = [file for path, file in coverage.changed.items() if path not in executed]
    unknown = sum(len(file.missed) + len(file.unmeasured) for file in hidden)
    if run.lines.shared and unknown and coverage.missed + unknown >= FEWEST_MISSED:
        # The shared tracer was told to look elsewhere, and a second one would have blinded it.
        try:
            again = runner.run(change.after, Selection(), trace=True)
            coverage = analysis.measure(change, again, _executed(again))
        except NoReplay as error:
            return replace(coverage, problem=f"--cov leaves out changed files ({error})")
    base_hash = change.before.hash()
    coverage.base_total = analysis.baseline(base_hash) if change.files else coverage.total
    under = coverage.total is not None and coverage.total < (coverage.fail_under or 0)
    if under and coverage.base_total is None and change.base.commit:
        try:
            coverage.base_total = baseline(analysis, change, runner)
        except NoReplay:
            return coverage  # then it is not known that the change is what pushed it under
    return coverage


def baseline(analysis: Analysis, change: Change, runner: Runner) -> float:
    """Run the suite on the base's own tree, and keep its total."""
    run = runner.run(change.before, Selection(), trace=True)
    total = analysis.total(change, change.before, run, _executed(run))
    if total is None or not run.finished or not run.tests:
        errors = [failure.headline for failure in run.collection_errors]
        raise NoReplay(run.interruption or next(iter(errors), "there was nothing to measure"))
    analysis.keep_baseline(change.before.hash(), total, keep_too="")
    return total


def _executed(run: Observation) -> dict[str, set[int]]:
    executed: dict[str, set[int]] = {}
    for (path, _), lines in run.lines.executed.items() if run.lines else ():
        executed.setdefault(path, set()).update(lines)
    return executed
