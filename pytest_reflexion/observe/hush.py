"""For `--reflexion-compact`: keep pytest's own report out of an agent's context."""

import sys
from collections.abc import Generator
from typing import Any

import pytest

_MANY = 10


class Hush:
    def __init__(self) -> None:
        self._watched = False
        self._failures = self._characters = 0

    @property
    def hidden(self) -> int:
        """The size of the tracebacks, where there are so many that they would flood a context."""
        return self._characters if self._failures >= _MANY else 0

    # Before the terminal reporter reads these.
    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        vars(config.option).update(
            reportchars="N", verbose=-2, disable_warnings=True, durations=None
        )
        self._watched = sys.stdout.isatty()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._failures += 1
            self._characters += len(report.longreprtext) + 2 * len(report.nodeid) + 100

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        session.config.option.tbstyle = "no"  # only now, so that JUnit XML still gets them

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, Any]:
        """A person at a terminal still sees progress."""
        status = yield
        return status if self._watched or not status else (status[0], "", "")
