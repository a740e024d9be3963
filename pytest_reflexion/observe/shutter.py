"""Before Python 3.12, a tracer halves the speed of all code. Keep it off pytest's own machinery.

Between one test and the next, the project's code runs only in fixtures, in the test and in its
teardown, unless the project has hooks or kinds of test of its own.
"""

import os
import sys
from collections.abc import Generator
from typing import Any

import pytest

from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.observe.tracer import Tracer

_AROUND_A_TEST = ("pytest_runtest_", "pytest_fixture_", "pytest_report_", "pytest_exception_")


def fits(config: pytest.Config, locator: Locator) -> bool:
    callers = (
        caller
        for name, caller in vars(config.pluginmanager.hook).items()
        if name.startswith(_AROUND_A_TEST)
    )
    functions = (each.function for caller in callers for each in caller.get_hookimpls())
    codes = (getattr(function, "__code__", None) for function in functions)
    return not any(code and locator.relative(code.co_filename) for code in codes)


class Shutter:
    def __init__(self) -> None:
        self._trace: Any = None
        if hasattr(os, "register_at_fork"):  # a test that runs in a fork has another tracer
            os.register_at_fork(after_in_child=lambda: setattr(self, "_trace", sys.gettrace()))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._trace = sys.gettrace()
        is_usual = type(item).__module__.startswith("_pytest.")
        return (yield from _with_trace(None if is_usual else self._trace))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_fixture_setup(self) -> Generator[None, object, object]:
        return (yield from _with_trace(self._trace))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        return (yield from _with_trace(self._trace))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None, object, object]:
        return (yield from _with_trace(self._trace))


class Reopener:
    """Where the tracer must stay on. A shutter puts it back by itself."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer

    def pytest_runtest_logfinish(self) -> None:
        self._tracer.resume()


def _with_trace(trace: Any) -> Generator[None, object, object]:
    __tracebackhide__ = True
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        return (yield)
    finally:
        sys.settrace(before)
