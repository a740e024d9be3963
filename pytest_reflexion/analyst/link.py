"""pytest's end of the conversation with the analyst, who cleans up and exits when it closes."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from typing import Any

from pytest_reflexion import janitor
from pytest_reflexion.errors import UserError


class Link:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pytest_reflexion.analyst"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            **janitor.APART,  # Ctrl-C is for pytest, which then tells us
        )
        if hasattr(os, "register_at_fork"):
            # A test's forked child would keep our end open, and the analyst waiting.
            os.register_at_fork(after_in_child=self._hang_up)

    def send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # an analyst that is gone is reported on receiving
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def receive(self) -> Any:
        assert self._process.stdout
        try:
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self._log.seek(0)
            said = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise UserError(
                f"the analysis stopped ({said or 'it was killed'}), so there is no verdict. "
                "Run again; if it repeats, reinstall pytest-reflexion."
            ) from error
        if sys.platform != "win32":
            self._process.wait()  # it has forked, and left the work to an orphan
        if isinstance(answer, UserError):
            raise answer
        return answer

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        self._process.stdout.read()  # which ends when it has cleaned up
        self._hang_up()
        self._process.wait()
        self._log.close()

    def _hang_up(self) -> None:
        for stream in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                assert stream
                stream.close()
