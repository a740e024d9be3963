"""The lines that run in a test's child, by a trace function, where there is no `sys.monitoring`.

coverage.py's tracer is quicker by the line, but takes longer to import than most children live.
Each Python that a test starts loads this, so it imports next to nothing.
"""

import sys

from pytest_reflexion.observe.monitor import Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FrameType
    from typing import Any

    Trace = Callable[[FrameType, str, Any], Any]


class Follower(Watcher):
    def __init__(self, packages: "Iterable[str]") -> None:
        super().__init__(packages)
        # By id, since equal code may stand in two files. It is held, so that no id is used twice.
        self._known: dict[int, tuple[CodeType, set[int], Trace]] = {}

    def start(self) -> None:
        if threading := sys.modules.get("threading"):
            threading.settrace(self._on_call)
        frame: FrameType | None = sys._getframe()
        while frame:  # a forked child goes on in its parent's functions
            if frame.f_globals.get("__package__") != __package__:
                frame.f_trace = self._on_call(frame, "call", None)
            frame = frame.f_back
        sys.settrace(self._on_call)

    def stop(self) -> None:
        if sys.gettrace() == self._on_call:
            sys.settrace(None)

    def _on_call(self, frame: "FrameType", _: str, __: object) -> "Trace | None":
        """Once all of a function's lines are seen, it runs untraced."""
        code = frame.f_code
        try:
            file = self._files[code.co_filename]
        except KeyError:
            file = self._meet(frame)
            if frame.f_globals.get("__name__") == "threading" and code.co_name == "<module>":
                return self._on_importing_threading
        if not file:
            return None
        _code, unseen, on_line = self._known.get(id(code)) or self._learn(code, file)
        return on_line if unseen else None

    def _on_importing_threading(self, frame: "FrameType", event: str, _: object) -> None:
        """To import it ourselves would slow every child."""
        if event == "return":
            frame.f_globals["settrace"](self._on_call)

    def _learn(self, code: "CodeType", file: str) -> "tuple[CodeType, set[int], Trace]":
        unseen = {line for _, _, line in code.co_lines() if line}
        if code.co_name != "<module>":
            unseen.discard(code.co_firstlineno)  # it runs where the function is defined

        def on_line(frame: "FrameType", event: str, _: object) -> None:
            if frame.f_lineno in unseen and event == "line":
                unseen.discard(frame.f_lineno)
                self.note(file, frame.f_lineno)
                frame.f_trace_lines = bool(unseen)

        return self._known.setdefault(id(code), (code, unseen, on_line))
