"""Run ruff, mypy and the named commands in the background."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.collect import commands, lint, types
from pytest_reflexion.evidence import Check
from pytest_reflexion.settings import Settings


class Checks:
    def __init__(self, change: Change, settings: Settings, folder: Path) -> None:
        self._change, self._settings, self._folder = change, settings, folder
        self._pool = ThreadPoolExecutor(2)
        self._started: dict[str, Future[Check]] = {}

    def start_checkers(self) -> None:
        """These only read, so they can run beside the tests."""
        change, timeout = self._change, self._settings.timeout
        self._start("types", lambda: types.check(change, timeout, self._folder))
        self._start("lint", lambda: lint.check(change, timeout))

    def finish(self) -> list[Check]:
        self.start_checkers()
        return [self._started[name].result() for name in ("lint", "types")]

    def run_commands(self) -> list[Check]:
        """After the tests, and one by one: a build may replace what they are using."""
        results = []
        cwd = self._change.repository.root / self._change.configs("reflexion")[1].folder
        for name, line in self._settings.commands.items():
            began = time.monotonic()
            results.append(commands.check(name, line, cwd, self._settings.timeout))
            results[-1].seconds = time.monotonic() - began
        return results

    def _start(self, name: str, check: Callable[[], Check]) -> None:
        def timed() -> Check:
            began = time.monotonic()
            result = check() if self._settings.asks_for(name) else Check(name, "off")
            result.seconds = time.monotonic() - began
            return result

        if name not in self._started:
            self._started[name] = self._pool.submit(timed)
