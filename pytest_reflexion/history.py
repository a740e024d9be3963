"""What happened here, one line an event, for trends and statistics. No verdict rests on it."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from pytest_reflexion.state import State, write_atomically

FILE_NAME = "history.jsonl"
LARGEST = 4 * 2**20  # beyond this, the older half goes


@dataclass(kw_only=True)
class Event:
    time: float = field(default_factory=time.time)


@dataclass(kw_only=True)
class Run(Event):
    verdict: str | None  # None: a run of some tests, which was not judged
    failed: int = 0
    coverage: float | None = None


_KINDS: dict[str, type[Event]] = {kind.__name__.lower(): kind for kind in (Run,)}


def add(state: State, event: Event) -> None:
    file = state.folder / FILE_NAME
    # The line break comes first, so that a line which a killed writer left spoils no other.
    line = "\n" + json.dumps({"kind": type(event).__name__.lower(), **asdict(event)})
    with suppress(OSError):
        with file.open("ab") as stream:
            size = stream.tell() + stream.write(line.encode())
        if size > LARGEST:
            write_atomically(file, file.read_bytes()[size // 2 :].partition(b"\n")[2])


def read(state: State) -> Iterator[Event]:
    """Oldest first. A damaged line is left out."""
    with suppress(OSError):
        for line in (state.folder / FILE_NAME).read_bytes().splitlines():
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                fields: dict[str, Any] = json.loads(line)
                yield _KINDS[fields.pop("kind")](**fields)
