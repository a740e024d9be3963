"""The start of an enabled run: the user's own, an xdist worker's, or one that we started."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import TYPE_CHECKING

import pytest

from pytest_reflexion import CHILD_VARIABLE
from pytest_reflexion.analyst.link import Link
from pytest_reflexion.errors import UserError, describe

if TYPE_CHECKING:
    from pytest_reflexion.observe.observer import Observer

_LISTINGS = {"--collect-only", "--collectonly", "--co", "--fixtures", "--fixtures-per-test"}
_LISTINGS |= {"--markers", "--setup-plan", "--setup-only", "--cache-show"}
_LISTINGS |= {"--help", "-h", "--version", "-V"}


@contextmanager
def starting(config: pytest.Config) -> Iterator[None]:
    """Begin to watch, around the import of the first conftests."""
    observer = _observer(config)
    _set_pytest_aside()
    try:
        yield
    except BaseException as error:
        if observer:
            observer.stopped_by(error)
            status = observer.end(0 if _is_clean_exit(error) else pytest.ExitCode.USAGE_ERROR)
            if status and _is_clean_exit(error):
                raise SystemExit(status) from error
        raise


def _observer(config: pytest.Config) -> "Observer | None":
    # Popped, so that a pytest which a test starts is not taken for one of ours.
    if saved := os.environ.pop(CHILD_VARIABLE, None):
        from pytest_reflexion.session import child

        return child.observer(config, saved)
    # Only as typed: a gate that `addopts` could put to sleep would be no gate.
    if _LISTINGS.intersection(config.invocation_params.args):
        return None
    link, options = None, config.known_args_namespace
    try:
        link = Link()  # first, so that it does its imports while we do ours
        from pytest_reflexion.session.user import Session

        return Session(config, link)
    except (UserError, OSError, KeyboardInterrupt) as error:
        if link:
            link.close()
        if isinstance(error, KeyboardInterrupt):
            raise SystemExit(pytest.ExitCode.INTERRUPTED) from None
        said = f"reflexion: {describe(error)}"
        if options.reflexion or options.reflexion_shard:
            raise pytest.UsageError(said) from error
        print(said, file=sys.stderr)
        return None


def _is_clean_exit(error: BaseException) -> bool:
    return isinstance(error, SystemExit) and not error.code


@cache
def _set_pytest_aside() -> None:
    """What exists before the first conftest lives to the end, so no collection need visit it.

    It would be hidden from a test that searches all objects, so such a search brings it back.
    """
    gc.freeze()
    for name in ("get_objects", "get_referrers"):
        setattr(gc, name, _thawing(getattr(gc, name)))


def _thawing(search: Callable[..., list[object]]) -> Callable[..., list[object]]:
    @wraps(search)
    def thawed(*args: object, **options: object) -> list[object]:
        gc.unfreeze()
        return [found for found in search(*args, **options) if found is not args]

    return thawed
