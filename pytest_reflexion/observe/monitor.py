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
    from types import CodeType, FrameType
    from typing import Any

_monitoring: "Any" = getattr(sys, "monitoring", None)
_caller, _SEPARATOR = sys._getframe, os.sep
_INSTALLED = f"-packages{os.sep}"
_UNRESERVED = (4, 3)  # the other ids are for debuggers, coverage.py, profilers and optimisers


class Watcher:
    """Tells the project's files from libraries. Installed copies of `packages` are the project's.

    It runs in the midst of tests, which may have patched anything, so it only looks at strings.
    """

    def __init__(self, packages: "Iterable[str]") -> None:
        self.lines: dict[str, set[int]] = {}  # by file, unless `note` is replaced
        self.note: Callable[[str, int], None] = lambda file, line: self.lines[file].add(line)
        self._files: dict[str, str | None] = {}  # by code's file name; None: a library's
        self._standard = (os.__file__.rpartition(os.sep)[0] + os.sep, "<")
        self._own = [f"{os.sep}{name}{end}" for name in packages for end in (os.sep, ".py")]

    def _meet(self, frame: "FrameType") -> str | None:
        name, module_file = frame.f_code.co_filename, frame.f_globals.get("__file__")
        if not name.endswith(".py") or self._is_a_librarys(name):
            return self._files.setdefault(name, None)
        # pytest's cached bytecode keeps the path that a file had before its folder was moved.
        ending = _SEPARATOR + name.rpartition(_SEPARATOR)[2]
        is_same = isinstance(module_file, str) and module_file.endswith(ending)
        file = str(module_file) if is_same else name
        self.lines.setdefault(file, set())
        return self._files.setdefault(name, file)

    def _is_a_librarys(self, name: str) -> bool:
        above, installed, inside = name.rpartition(_INSTALLED)
        if installed and above.endswith(("site", "dist")):
            return not any(part in _SEPARATOR + inside for part in self._own)
        return name.startswith(self._standard)


class Monitor(Watcher):
    def __init__(self, tool: int, packages: "Iterable[str]") -> None:
        super().__init__(packages)
        self._tool = tool

    @classmethod
    def start(cls, packages: "Iterable[str]") -> "Monitor | None":
        """None where Python has no monitoring, or no id to spare."""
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

    def stop(self) -> None:
        _monitoring.set_events(self._tool, 0)
        for event in (_monitoring.events.PY_START, _monitoring.events.LINE):
            _monitoring.register_callback(self._tool, event, None)
        _monitoring.free_tool_id(self._tool)

    # Each event is switched off once seen, so code soon runs at its full speed.
    def _on_start(self, code: "CodeType", _: int) -> object:
        name = code.co_filename
        if self._files[name] if name in self._files else self._meet(_caller(1)):
            _monitoring.set_local_events(self._tool, code, _monitoring.events.LINE)
        return _monitoring.DISABLE

    def _on_line(self, code: "CodeType", line: int) -> object:
        if file := self._files.get(code.co_filename):
            self.note(file, line)
        return _monitoring.DISABLE
