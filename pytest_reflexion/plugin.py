"""pytest's entry point. Unless we are asked for, this is all that gets imported."""

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager

import pytest

from pytest_reflexion import CHILD_VARIABLE, IN_TURN

_REWRITER = "AssertionRewritingHook"  # which pytest does not export
_STARTED = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("reflexion", "reflexion: is this change really done?")
    group.addoption(
        "--reflexion",
        action="store_true",
        help="judge the change from test, coverage, lint and type evidence, and show remembered "
        "fixes. Exit 0 only when the verdict is complete.",
    )
    group.addoption(
        "--reflexion-report-only",
        action="store_true",
        help="like --reflexion, but keep pytest's exit code. Meant for addopts.",
    )
    group.addoption(
        "--reflexion-base",
        metavar="REF",
        help="judge against this branch, tag or commit, not the base that would be found.",
    )
    group.addoption(
        "--reflexion-compact",
        action="store_true",
        help="in place of pytest's tracebacks, give each cause in a line, within a budget of "
        "tokens. Alone, it implies --reflexion-report-only.",
    )
    group.addoption(
        "--reflexion-shard",
        metavar="FILE",
        help="this run is one part of the suite: write its evidence to FILE for `reflexion merge`, "
        "and keep pytest's exit code.",
    )
    group.addoption(
        IN_TURN,
        action="store_true",
        help="a monorepo's other members will run too, so leave what they share to the last. "
        "`reflexion verify --run` gives this.",
    )


def pytest_configure(config: pytest.Config) -> None:
    # Always, or `--strict-markers` would refuse the marker in a run without us.
    config.addinivalue_line(
        "markers", "requirement(*ids): this test shows that these requirements of a task are met."
    )


# A wrapper, so that we start before any conftest is imported, and hear of one that cannot be.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    if _is_wanted(early_config):
        with ExitStack() as watching:
            with _unrewritten():
                from pytest_reflexion import session

                watching.enter_context(session.starting(early_config))
            return (yield)
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    asked = (config.option.reflexion or config.option.reflexion_shard) and not config.option.help
    if asked and not config.stash.get(_STARTED, False):
        raise pytest.UsageError(
            "reflexion: loaded too late to watch this run. Load it with `-p reflexion`, "
            "not from a conftest."
        )


@contextmanager
def _unrewritten() -> Iterator[None]:
    """pytest would rewrite the assertions in all our modules, in each run that cannot cache it."""
    hooks = {n: f for n, f in enumerate(sys.meta_path) if type(f).__name__ == _REWRITER}
    for hook in hooks.values():
        sys.meta_path.remove(hook)
    try:
        yield
    finally:
        for place, hook in hooks.items():
            sys.meta_path.insert(place, hook)


def _is_wanted(config: pytest.Config) -> bool:
    config.stash[_STARTED] = True
    options = config.known_args_namespace
    asked = options.reflexion or options.reflexion_report_only or options.reflexion_shard
    return bool(asked or options.reflexion_compact or CHILD_VARIABLE in os.environ)
