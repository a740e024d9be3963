"""Run ruff, mypy and the named commands in the background."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from pytest_reflexion import progress
from pytest_reflexion.analyst.messages import Request
from pytest_reflexion.analyst.opening import Opening
from pytest_reflexion.collect import commands, lint, types
from pytest_reflexion.evidence import Check


class Checks:
    def __init__(self, opening: Opening, request: Request) -> None:
        self._change, self._settings = opening.change, opening.settings.in_force
        self._folder = request.folder
        self._pool = ThreadPoolExecutor(2)
        self._started: dict[str, Future[Check]] = {}
        if not (request.may_be_inner_loop or request.shard):  # which may need no checks
            self._start_checkers()

    def _start_checkers(self) -> None:
        """These only read, so they can run beside the tests."""
        change, timeout = self._change, self._settings.timeout
        self._start("types", lambda: types.check(change, timeout, self._folder))
        self._start("lint", lambda: lint.check(change, timeout))

    def when_done(self, call: Callable[[], object]) -> None:
        if slowest := self._started.get("types"):
            slowest.add_done_callback(lambda _: call())
        else:
            call()

    def finish(self) -> list[Check]:
        self._start_checkers()
        results = []
        for name, tool in (("lint", "ruff"), ("types", "mypy")):
            with progress.step(f"waiting for {tool}"):
                results.append(self._started[name].result())
        return results

    def run_commands(self) -> list[Check]:
        """After the tests, and one by one: a build may replace what they are using."""
        results = []
        cwd = self._change.repository.root / self._change.configs("reflexion")[1].folder
        for name, line in self._settings.commands.items():
            began = time.monotonic()
            with progress.step(f"running the command {name!a}"):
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
