"""Was this the whole suite, or did the command line or the environment leave tests out?"""

import re
import shlex
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.conventions import Conventions
from pytest_reflexion.evidence import Partial
from pytest_reflexion.observation import LEFT_OUT, Observation
from pytest_reflexion.observe.invocation import Invocation
from pytest_reflexion.replay.runner import NoReplay, Runner


def judge(
    change: Change, run: Observation, typed: Invocation, start: Path, runner: Runner, exactly: bool
) -> Partial | None:
    if absent := _not_checked_out(change):
        return Partial(
            f"the sparse checkout, which lacks {absent} (`git sparse-checkout add`),", []
        )
    paths = [path for path in run.paths if path in typed.others]
    left_out = sorted(run.ids(LEFT_OUT))
    narrow = not covers_the_suite(change, paths, start)
    options = typed.options(paths) if left_out or typed.overrides_settings else []
    given = [*typed.narrowing, *options, *paths * narrow]
    if not (given or narrow):
        return None
    cause = f"`{shlex.join(given)}`" if given else f"starting pytest in {start.name}/"
    if "-k" in typed.narrowing and left_out and not runner.suite:
        return Partial(cause, left_out)
    if not exactly and not runner.suite and (narrow or (typed.narrowing and left_out)):
        return Partial(cause, left_out)  # in the inner loop, a good guess beats a second run
    # Anything else may or may not have narrowed it: `pytest tests/` often does not.
    try:
        whole = runner.collect_suite()
    except NoReplay:
        return Partial(cause, left_out) if left_out or narrow or typed.narrowing else None
    return _shortfall(whole, run, cause)


def judge_union(run: Observation, runner: Runner) -> Partial | None:
    """Parts may be split by any means, so only collecting the suite shows what none of them ran."""
    try:
        return _shortfall(runner.collect_suite(), run, "the parts")
    except NoReplay as error:
        return Partial(f"the suite could not be collected here ({error}); the parts may have", [])


def _not_checked_out(change: Change) -> str | None:
    """One of the suite's files that is not on disk."""
    project = Path(change.project)
    config = change.configs("pytest")[1]
    wanted = [*map(Path, Conventions(config).testpaths)] or [project]
    ignored = re.findall(r"--ignore[= ](\S+)", " ".join(config.items("addopts")))
    for test in map(Path, sorted(filter(change.roles.looks_like_test_module, change.after.absent))):
        skipped = any(up.match(p) for p in config.items("norecursedirs") for up in test.parents)
        skipped |= any(test.is_relative_to(project / path) for path in ignored)
        if any(map(test.is_relative_to, wanted)) and not skipped:
            return test.as_posix()
    return None


def _shortfall(whole: Observation, run: Observation, cause: str) -> Partial | None:
    missing = [failure.test for failure in whole.collection_errors]
    for key, test in whole.tests.items():
        wanted = test.cases_that({"idle"})
        here = run.tests[key].cases if key in run.tests else {}
        selected = {case for case, outcome in here.items() if outcome not in LEFT_OUT}
        # Ids may differ from run to run, so only a shortfall in number is proof.
        if len(selected) < len(wanted) or any(here.get(case) in LEFT_OUT for case in wanted):
            missing += [key + case for case in wanted if case not in selected]
    return Partial(cause, sorted(missing)) if missing else None


def covers_the_suite(change: Change, paths: list[str], start: Path) -> bool:
    """True only where it is plain from the paths that every test lies within them."""
    project = change.repository.root / change.project
    given = [(start / path).resolve() for path in paths] or [start]
    taken = Conventions(change.configs("pytest")[1])
    wanted = [change.repository.root / path for path in taken.testpaths]
    if not wanted:
        wanted = [project]
        if not (taken.doctests_in_modules or taken.doctest_globs):
            tests = filter(change.roles.looks_like_test_module, change.after.python_files)
            files = (change.repository.root / path for path in tests)
            wanted = [file for file in files if file.is_relative_to(project)]
    return all(any(map(path.is_relative_to, given)) for path in wanted)
