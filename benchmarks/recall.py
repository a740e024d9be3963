"""Measure how often a bug that comes back gets its fix, and a lookalike wrongly gets it too.

Each trial starts with an empty memory. A one-token bug fails some tests, is fixed amid edits to
functions that those tests do not run, and comes back. Then, with the fix in place, another bug
fails one of the same tests: in the same function, where one can be found.
"""

import json
import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from subprocess import TimeoutExpired

from benchmarks import mutants, projects
from benchmarks.checkout import Checkout, output
from benchmarks.mutants import IMPORT_TIME, MARKER, Edit
from benchmarks.options import positive

QUICK = ("click", "marshmallow", "tomlkit")
LOOKALIKE_ATTEMPTS = 8
# Only a bug that ended in time under bare pytest is run with the plugin, which traces it.
PLUGIN_ALLOWANCE = 10


@dataclass(frozen=True)
class Trial:
    test_file: str
    bug: Edit
    unrelated: list[Edit]
    lookalike: Edit | None


@dataclass(frozen=True)
class Score:
    miss: str | None  # Why the repeat did not get its fix.
    wrong_fix: str | None  # The known fix that the lookalike got.


class PluginError(Exception):
    """A run with the plugin did not end as the same run without it."""


@dataclass(frozen=True)
class Runner:
    """Runs one test file on HEAD plus some edits."""

    checkout: Checkout
    timeout: float

    def failures(self, test_file: str, *edits: Edit) -> frozenset[str]:
        """Ask bare pytest, so that the search for bugs teaches the memory nothing."""
        mutants.apply(self.checkout, *edits)
        try:
            result = self.checkout.pytest(
                "--cache-clear", "--tb=no", test_file, timeout=self.timeout
            )
        except TimeoutExpired:
            return frozenset()
        failed = self.checkout.root / ".pytest_cache/v/cache/lastfailed"
        if result.returncode != 1 or not failed.exists():
            return frozenset()
        return frozenset(json.loads(failed.read_bytes()))

    def known_fixes(self, test_file: str, *edits: Edit, red: bool = True) -> list[str]:
        mutants.apply(self.checkout, *edits)
        try:
            result, evidence = self.checkout.judge(
                "--reflexion-report-only", test_file, timeout=self.timeout * PLUGIN_ALLOWANCE
            )
        except TimeoutExpired as error:
            raise PluginError(error) from None
        if result.returncode != int(red):
            raise PluginError(output(result))
        if red and evidence is None:
            raise PluginError(f"no evidence: {output(result)}")
        failures = evidence["failures"] if evidence else []
        hints = (hint for failure in failures for hint in failure["hints"])
        return [hint["text"] for hint in hints if hint["kind"] == "known-fix"]


def trials(runner: Runner, package: str, rng: random.Random) -> Iterator[Trial]:
    modules = mutants.survey(runner.checkout, package)
    bugs = [bug for module in modules for bug in module.bugs()]
    harmless = [edit for module in modules for edit in module.harmless_edits()]
    for bug in shuffled(bugs, rng):
        test_file = rng.choice(sorted(bug.tests)).partition("::")[0]
        if failed := runner.failures(test_file, bug):
            unrelated = unrelated_edits(bug, failed, shuffled(harmless, rng))
            found = (
                other
                for other in lookalikes(bug, failed, shuffled(bugs, rng))
                if runner.failures(test_file, other, *unrelated) & failed
            )
            yield Trial(test_file, bug, unrelated, next(found, None))


def shuffled(edits: list[Edit], rng: random.Random) -> list[Edit]:
    return rng.sample(edits, len(edits))


def unrelated_edits(bug: Edit, failed: frozenset[str], harmless: list[Edit]) -> list[Edit]:
    """Choose two edits in the bug's file and two elsewhere, out of the failing tests' reach."""
    apart = [edit for edit in harmless if edit.tests.isdisjoint({*failed, IMPORT_TIME})]
    near = [edit for edit in apart if edit.path == bug.path and edit.function != bug.function]
    far = [edit for edit in apart if edit.path != bug.path]
    return near[:2] + far[:2]


def lookalikes(bug: Edit, failed: frozenset[str], bugs: list[Edit]) -> list[Edit]:
    """Choose bugs on other lines that the failing tests run, the nearest first."""
    others = [
        other
        for other in bugs
        if other.tests & failed and (other.path, other.line) != (bug.path, bug.line)
    ]
    others.sort(key=lambda other: (other.path != bug.path, other.function != bug.function))
    return others[:LOOKALIKE_ATTEMPTS]


def score(trial: Trial, runner: Runner) -> Score:
    shutil.rmtree(runner.checkout.root / ".reflexion", ignore_errors=True)
    runner.known_fixes(trial.test_file, trial.bug)
    runner.known_fixes(trial.test_file, *trial.unrelated, red=False)
    miss = why_missed(trial.bug, runner.known_fixes(trial.test_file, trial.bug, *trial.unrelated))
    if trial.lookalike is None:
        return Score(miss, None)
    # The first fix is the only one in the memory, so any known fix is that one.
    wrong = runner.known_fixes(trial.test_file, trial.lookalike, *trial.unrelated)
    return Score(miss, next(iter(wrong), None))


def why_missed(bug: Edit, fixes: list[str]) -> str | None:
    if not fixes:
        return "no known fix"
    right = [fix for fix in fixes if bug.old.strip() in fix]
    if not right:
        return f"the known fix lacks the fixed line:\n{fixes[0]}"
    if all(MARKER in fix for fix in right):
        return f"the known fix holds an unrelated edit:\n{right[0]}"
    return None


def print_faults(trial: Trial, result: Score) -> None:
    if result.miss:
        print(f"MISS {trial.test_file}: {trial.bug}\n  {result.miss}", flush=True)
    if result.wrong_fix:
        print(f"WRONG FIX {trial.test_file}: {trial.lookalike}\n  {result.wrong_fix}", flush=True)


def print_rates(name: str, results: list[tuple[Trial, Score]]) -> None:
    recalled = [result.miss is None for _, result in results]
    wrong = [result.wrong_fix is not None for trial, result in results if trial.lookalike]
    print(f"{name}: recall {rate(recalled)}, wrong fixes {rate(wrong)}", flush=True)


def rate(outcomes: list[bool]) -> str:
    return (
        f"{sum(outcomes)}/{len(outcomes)} ({sum(outcomes) / len(outcomes):.1%})"
        if outcomes
        else "0/0"
    )


def main() -> None:
    parser = projects.parser(__doc__, default=QUICK)
    parser.add_argument(
        "--bugs", type=positive, default=20, help="for each project (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument(
        "--timeout",
        type=positive,
        default=15,
        metavar="SECONDS",
        help="a bug whose tests take longer is left out as endless (default: %(default)s)",
    )
    options = parser.parse_args()

    everything = []
    for project, checkout in projects.prepared(options):
        runner, results = Runner(checkout, options.timeout), []
        with checkout.scratch():
            for trial in islice(
                trials(runner, project.package, random.Random(options.seed)), options.bugs
            ):
                try:
                    result = score(trial, runner)
                except PluginError as error:
                    # Nothing was learned about the lookalike, so it must not count as restraint.
                    trial, result = replace(trial, lookalike=None), Score(str(error), None)
                print_faults(trial, result)
                results.append((trial, result))
        print_rates(project.name, results)
        everything += results
    print_rates("all", everything)


if __name__ == "__main__":
    main()
