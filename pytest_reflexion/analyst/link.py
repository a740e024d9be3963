"""pytest's end of the conversation with the analyst.

pytest sends a `Request`, and hears `Ready` before the first test. It then sends its
`Observation`, and hears a `Conclusion`. When pytest's end closes, the analyst cleans up and exits.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_reflexion.errors import UserError
from pytest_reflexion.observation import Observation
from pytest_reflexion.observe.invocation import Invocation


@dataclass(frozen=True)
class Request:
    root: Path
    project: str  # pytest's root folder, relative to `root`
    start: Path  # where pytest was started
    folder: Path
    command: list[str]
    invocation: Invocation
    base: str | None
    gating: bool
    memory_only: bool  # a report-only run that plainly leaves tests out
    shard: Path | None = None  # where to write a part's evidence, in place of a verdict
    compact: bool = False

    @property
    def may_be_inner_loop(self) -> bool:
        """A report-only run with arguments, which may turn out to be partial."""
        return not self.gating and bool(self.invocation.narrowing or self.invocation.others)


@dataclass(frozen=True)
class Ready:
    watched: dict[str, str] = field(default_factory=dict)  # red tests, with their signatures
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Ending:
    observation: Observation
    width: int
    colour: bool
    hidden: int = 0  # characters of tracebacks that the compact form stands in for


@dataclass(frozen=True)
class Conclusion:
    complete: bool
    summary: str


class Link:
    def __init__(self, request: Request) -> None:
        self._log = request.folder / "analyst.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "pytest_reflexion.analyst"],
                cwd=request.root,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for pytest, which then tells us
            )
        if hasattr(os, "register_at_fork"):
            # A test's forked child would keep our end open, and the analyst waiting.
            os.register_at_fork(after_in_child=self._hang_up)
        self._send(request)

    def ready(self) -> Ready:
        answer: Ready = self._receive()
        return answer

    def conclude(self, ending: Ending) -> Conclusion:
        self._send(ending)
        answer: Conclusion = self._receive()
        return answer

    def close(self) -> None:
        self._hang_up()
        self._process.wait()

    def _hang_up(self) -> None:
        for stream in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                assert stream
                stream.close()

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # an analyst that is gone is reported on receiving
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _receive(self) -> Any:
        assert self._process.stdout
        try:
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            said = self._log.read_text(errors="replace").strip() if self._log.exists() else ""
            raise UserError(
                f"the analysis stopped ({said.rpartition(chr(10))[2] or 'it was killed'}), so "
                "there is no verdict. Run again; if it repeats, reinstall pytest-reflexion."
            ) from error
        if isinstance(answer, UserError):
            raise answer
        return answer
