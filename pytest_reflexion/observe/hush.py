"""For `--reflexion-compact`: keep pytest's own report out of an agent's context."""

import sys
from collections.abc import Generator
from typing import Any

import pytest


class Hush:
    def __init__(self) -> None:
        self._watched = False

    # Before the terminal reporter reads these.
    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        quiet = {"tbstyle": "no", "reportchars": "N", "verbose": -2, "disable_warnings": True}
        vars(config.option).update(quiet, durations=None)
        self._watched = sys.stdout.isatty()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, Any]:
        """A person at a terminal still sees progress."""
        status = yield
        return status if self._watched or not status else (status[0], "", "")
