"""Trace what a test touches. It is slow, so only tests that failed last time are traced."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import CodeType, FrameType
from typing import Any

import pytest

from pytest_reflexion.observation import Dependencies
from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.observe.recorder import Recorder

_GET_VARIABLE = type(os.environ).__getitem__.__code__
_SPAWNS = frozenset({"subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "os.exec"})
_RUNNER = ("_pytest", "pluggy", "coverage", "pytest_reflexion", "xdist", "execnet")


class DependencyTracer:
    def __init__(self, recorder: Recorder, locator: Locator, watched: Mapping[str, str]) -> None:
        self._recorder, self._locator, self._watched = recorder, locator, watched
        self._traced: Counter[tuple[str, str]] = Counter()
        self._current: Dependencies | None = None
        sys.addaudithook(self._audit)  # there is no way to remove one; it idles between tests

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        test, case = self._recorder.entry(item)
        signature = self._watched.get(test.key + case)
        if not signature or sys.getprofile() or not self._has_room(test.key, signature):
            return (yield)
        with self._tracing(test.key + case) as touched:
            # A fixture with a wider scope may have run for an earlier test.
            touched.functions.update(("", name) for name in getattr(item, "fixturenames", ()))
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, object, object]:
        """Formatting a failure makes more calls than most tests do, and teaches nothing."""
        if self._current is None:
            return (yield)
        profile = sys.getprofile()
        sys.setprofile(None)
        try:
            return (yield)
        finally:
            sys.setprofile(profile)

    def _has_room(self, key: str, signature: str) -> bool:
        """Forty tests with one cause teach no more than a few of them."""
        limits = {(key, signature): 3, ("", signature): 12, ("", ""): 150}
        if room := all(self._traced[group] < most for group, most in limits.items()):
            self._traced.update(limits.keys())
        return room

    @contextmanager
    def _tracing(self, test: str) -> Iterator[Dependencies]:
        touched = self._current = self._recorder.seen.dependencies[test] = Dependencies()
        ran: dict[int, CodeType] = {}

        def profile(frame: FrameType, event: str, _: Any) -> None:
            if event == "call":
                code = ran[id(frame.f_code)] = frame.f_code
                if code is _GET_VARIABLE and not _asked_by_runner(frame):
                    touched.variables.add(str(frame.f_locals["key"]))

        threading.setprofile(profile)
        sys.setprofile(profile)
        try:
            yield touched
        finally:
            sys.setprofile(None)
            threading.setprofile(None)
            self._current = None
            for code in list(ran.values()):
                if path := self._locator.relative(code.co_filename):
                    touched.functions.add((path, code.co_qualname.partition(".<locals>")[0]))
                elif inside := code.co_filename.replace("\\", "/").partition("-packages/")[2]:
                    touched.packages.add(inside.partition("/")[0].removesuffix(".py"))
            touched.packages.difference_update(_RUNNER)
            opened = map(self._locator.relative, list(touched.files))
            touched.files = {path for path in opened if path and not path.endswith((".py", ".pyc"))}

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if self._current is not None:
            if event in ("open", "sqlite3.connect") and isinstance(args[0], str | os.PathLike):
                # An error here, as from a deleted working directory, would be raised in the test.
                with suppress(OSError, TypeError):
                    self._current.files.add(os.path.abspath(os.fsdecode(args[0])))  # noqa: PTH100
            elif event in _SPAWNS:
                self._current.spawned = True


def _asked_by_runner(frame: FrameType | None) -> bool:
    """Copying the whole environment, as pytest and `subprocess` do, depends on none of it."""
    while frame and frame.f_globals.get("__name__") in ("os", "collections.abc"):
        if frame.f_code.co_name in ("__iter__", "copy"):
            return True
        frame = frame.f_back
    return frame is None or frame.f_globals.get("__name__", "").startswith(_RUNNER)
