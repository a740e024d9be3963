"""Say what is taking long. A quick step says nothing."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self, TextIO

_TICK = 1  # seconds
_FIRST_IN_A_LOG, _NEXT_IN_A_LOG = 10, 60


class Step(NamedTuple):
    doing: str
    seconds: int


class Display:
    """On a terminal, one line that is rewritten and then wiped. In a log, a line now and then."""

    def __init__(self, stream: TextIO, *, terminal_only: bool = False) -> None:
        self._stream, self._terminal_only = stream, terminal_only
        self._width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._write(f"\r{'':{self._width}}\r")

    def show(self, step: Step) -> None:
        line = f"reflexion: {step.doing} ({step.seconds} s)"
        if self._stream.isatty():
            self._write(f"\r{line:{self._width}}")
            self._width = max(self._width, len(line))
        elif not self._terminal_only and step.seconds % _NEXT_IN_A_LOG == _FIRST_IN_A_LOG:
            self._write(f"{line}\n")

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()


# The analyst has no terminal, and passes its steps on. Only one step at a time is shown.
relay: Callable[[Step], None] | None = None
_showing = threading.Lock()


@contextmanager
def step(doing: str) -> Iterator[None]:
    if not _showing.acquire(blocking=False):
        yield
        return
    ended, began = threading.Event(), time.monotonic()

    def tick() -> None:
        with Display(sys.stderr) as display:
            seconds = _TICK
            while not ended.wait(began + seconds - time.monotonic()):
                (relay or display.show)(Step(doing, seconds))
                seconds += _TICK

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        ended.set()
        ticker.join()
        _showing.release()
