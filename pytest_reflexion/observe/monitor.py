"""The lines that run in this process, by `sys.monitoring`, from Python 3.12.

It gives the lines that coverage.py's own core of that name does. Importing coverage.py would take
longer than all else that we do before the first test, and could not run beside a second copy.
Each Python that a test starts loads this too, so it imports only what those have loaded anyway.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType
    from typing import Any

_monitoring: "Any" = getattr(sys, "monitoring", None)
_caller, _SEPARATOR = sys._getframe, os.sep
_INSTALLED = (f"site-packages{os.sep}", f"dist-packages{os.sep}")
_UNRESERVED = (3, 4)  # the other ids are for debuggers, coverage.py, profilers and optimisers


class Monitor:
    def __init__(self, tool: int, packages: "Iterable[str]") -> None:
        self._tool = tool
        self._files: dict[str, str | None] = {}  # by code's file name; None: a library's
        self._lines: dict[str, set[int]] = {}
        self.note: Callable[[str, int], None] = lambda file, line: self._lines[file].add(line)
        self._libraries = (os.__file__.rpartition(os.sep)[0] + os.sep, "<")
        self._own = [f"{os.sep}{name}{end}" for name in packages for end in (os.sep, ".py")]

    @classmethod
    def start(cls, packages: "Iterable[str]") -> "Monitor | None":
        """Installed copies of `packages` count too. None: no monitoring, or no id to spare."""
        for tool in _UNRESERVED if _monitoring else ():
            if _monitoring.get_tool(tool) is None:
                monitor, events = cls(tool, packages), _monitoring.events
                _monitoring.use_tool_id(tool, "reflexion")
                _monitoring.register_callback(tool, events.PY_START, monitor._on_start)
                _monitoring.register_callback(tool, events.LINE, monitor._on_line)
                _monitoring.set_events(tool, events.PY_START)
                _monitoring.restart_events()  # an earlier monitor switched off what it had seen
                return monitor
        return None

    def stop(self) -> dict[str, set[int]]:
        """The lines by file, unless `note` was replaced."""
        _monitoring.set_events(self._tool, 0)
        for event in (_monitoring.events.PY_START, _monitoring.events.LINE):
            _monitoring.register_callback(self._tool, event, None)
        _monitoring.free_tool_id(self._tool)
        return self._lines

    # These run in the midst of tests, which may have patched `os` or anything else, so they only
    # look at strings. Each event is switched off once seen, so code soon runs at its full speed.
    def _on_start(self, code: "CodeType", _: int) -> object:
        name = code.co_filename
        if name not in self._files:
            self._files[name] = self._file(name, _caller(1).f_globals.get("__file__"))
        if self._files[name]:
            _monitoring.set_local_events(self._tool, code, _monitoring.events.LINE)
        return _monitoring.DISABLE

    def _on_line(self, code: "CodeType", line: int) -> object:
        if file := self._files.get(code.co_filename):
            self.note(file, line)
        return _monitoring.DISABLE

    def _file(self, name: str, module_file: object) -> str | None:
        is_library = name.startswith(self._libraries) or any(
            folder in name for folder in _INSTALLED
        )
        if not name.endswith(".py") or (is_library and not any(part in name for part in self._own)):
            return None
        # pytest's cached bytecode keeps the path that a file had before its folder was moved.
        ending = _SEPARATOR + name.rpartition(_SEPARATOR)[2]
        file = (
            module_file if isinstance(module_file, str) and module_file.endswith(ending) else name
        )
        self._lines.setdefault(file, set())
        return file
