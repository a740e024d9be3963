"""The lines that run in this process, by `sys.monitoring`, from Python 3.12.

It gives the lines that coverage.py's own core of that name does. Importing coverage.py would take
longer than all else that we do before the first test, and could not run beside a second copy.
"""

import os
import sys
from types import CodeType
from typing import Any

from pytest_reflexion.observe.locator import Locator

_monitoring: Any = getattr(sys, "monitoring", None)
_UNRESERVED = (3, 4)  # the other ids are for debuggers, coverage.py, profilers and optimisers


class Monitor:
    def __init__(self, tool: int, locator: Locator) -> None:
        self._tool, self._locator = tool, locator
        self._by_name: dict[str, set[int] | None] = {}  # None: not the project's
        self._executed: dict[tuple[str, str], set[int]] = {}

    @classmethod
    def start(cls, locator: Locator) -> "Monitor | None":
        """None where Python has no monitoring, or no id to spare."""
        for tool in _UNRESERVED if _monitoring else ():
            if _monitoring.get_tool(tool) is None:
                monitor, events = cls(tool, locator), _monitoring.events
                _monitoring.use_tool_id(tool, "reflexion")
                _monitoring.register_callback(tool, events.PY_START, monitor._on_start)
                _monitoring.register_callback(tool, events.LINE, monitor._on_line)
                _monitoring.set_events(tool, events.PY_START)
                _monitoring.restart_events()  # an earlier monitor switched off what it had seen
                return monitor
        return None

    def stop(self) -> dict[tuple[str, str], set[int]]:
        _monitoring.set_events(self._tool, 0)
        for event in (_monitoring.events.PY_START, _monitoring.events.LINE):
            _monitoring.register_callback(self._tool, event, None)
        _monitoring.free_tool_id(self._tool)
        return self._executed

    # Each event is switched off once it has been seen, so code soon runs at its full speed.
    def _on_start(self, code: CodeType, _: int) -> object:
        name = code.co_filename
        if name not in self._by_name:
            self._by_name[name] = None  # finding it runs code too
            self._by_name[name] = self._lines_of(name, sys._getframe(1).f_globals.get("__file__"))
        if self._by_name[name] is not None:
            _monitoring.set_local_events(self._tool, code, _monitoring.events.LINE)
        return _monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> object:
        if (lines := self._by_name.get(code.co_filename)) is not None:
            lines.add(line)
        return _monitoring.DISABLE

    def _lines_of(self, name: str, module_file: object) -> set[int] | None:
        # pytest's cached bytecode keeps the path that a file had before its folder was moved.
        if isinstance(module_file, str) and module_file.endswith(
            os.sep + name.rpartition(os.sep)[2]
        ):
            name = module_file
        if name.endswith(".py") and (path := self._locator.relative(name)):
            return self._executed.setdefault((path, os.path.abspath(name)), set())  # noqa: PTH100
        return None
