"""The lines that run in this process, by `sys.monitoring`, from Python 3.12.

It gives the lines that coverage.py's own core of that name does. Importing coverage.py would take
longer than all else that we do before the first test, and could not run beside a second copy.
"""

import os
import sys
from pathlib import Path
from types import CodeType
from typing import Any

from pytest_reflexion.observe.locator import Locator

_monitoring: Any = getattr(sys, "monitoring", None)
_caller, _SEPARATOR = sys._getframe, os.sep
_INSTALLED = (f"site-packages{os.sep}", f"dist-packages{os.sep}")
_UNRESERVED = (3, 4)  # the other ids are for debuggers, coverage.py, profilers and optimisers


class Monitor:
    def __init__(self, tool: int, locator: Locator) -> None:
        self._tool, self._locator = tool, locator
        self._lines: dict[str, set[int] | None] = {}  # by code's file name; None: a library's
        self._files: dict[str, str] = {}
        self._cwd = Path.cwd()
        self._libraries = (os.path.dirname(os.__file__) + os.sep, "<")  # noqa: PTH120
        self._own = [f"{os.sep}{name}{end}" for name in locator.packages for end in (os.sep, ".py")]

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
        executed: dict[tuple[str, str], set[int]] = {}
        for name, module_file in self._files.items():
            file = os.path.normpath(self._cwd / module_file)
            if path := self._locator.relative(file):
                executed.setdefault((path, file), set()).update(self._lines[name] or ())
        return executed

    # These run in the midst of tests, which may have patched `os` or anything else, so they only
    # look at strings. Each event is switched off once seen, so code soon runs at its full speed.
    def _on_start(self, code: CodeType, _: int) -> object:
        name = code.co_filename
        if name not in self._lines:
            self._note(name, _caller(1).f_globals.get("__file__"))
        if self._lines[name] is not None:
            _monitoring.set_local_events(self._tool, code, _monitoring.events.LINE)
        return _monitoring.DISABLE

    def _on_line(self, code: CodeType, line: int) -> object:
        if (lines := self._lines.get(code.co_filename)) is not None:
            lines.add(line)
        return _monitoring.DISABLE

    def _note(self, name: str, module_file: object) -> None:
        is_library = name.startswith(self._libraries) or any(
            folder in name for folder in _INSTALLED
        )
        if not name.endswith(".py") or (is_library and not any(part in name for part in self._own)):
            self._lines[name] = None
            return
        # pytest's cached bytecode keeps the path that a file had before its folder was moved.
        ending = _SEPARATOR + name.rpartition(_SEPARATOR)[2]
        is_same = isinstance(module_file, str) and module_file.endswith(ending)
        self._lines[name], self._files[name] = set(), str(module_file) if is_same else name
