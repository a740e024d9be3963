"""What happened here, one line an event, for trends and statistics. No verdict rests on it."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Annotated, Literal

from pytest_reflexion.state import State, write_atomically

FILE_NAME = "history.jsonl"
LARGEST = 4 * 2**20  # beyond this, the older half goes


@dataclass(kw_only=True)
class _Event:
    time: float = field(default_factory=time.time)
    task: str | None = None


@dataclass(kw_only=True)
class Run(_Event):
    kind: Literal["run"] = "run"
    verdict: str | None  # None: a run of some tests, which was not judged
    tree: str = ""
    edited: bool = True  # there was work to judge
    failed: int = 0
    coverage: float | None = None
    causes: list[str] = field(default_factory=list)
    shortcut: bool = False  # pytest was green, and a promise or a hollow rule blocked
    offered: int = 0  # known fixes that were shown for the first time
    worked: int = 0  # of those that were put in place since the last run
    did_not_work: int = 0


@dataclass(kw_only=True)
class Waived(_Event):
    kind: Literal["waived"] = "waived"
    flags: int
    complete: bool


@dataclass(kw_only=True)
class Assessed(_Event):
    """A task was begun or amended."""

    kind: Literal["assessed"] = "assessed"
    type: str
    complexity: str
    workflow: str | None
    budget: int
    score: int
    tier: str


@dataclass(kw_only=True)
class Handed(_Event):
    """A status went to an agent. The tokens are estimates."""

    kind: Literal["handed"] = "handed"
    tokens: int
    uncut: int


@dataclass(kw_only=True)
class Claimed(_Event):
    """An agent stopped, or a text was checked."""

    kind: Literal["claimed"] = "claimed"
    tree: str
    red_flags: int | None  # None: there was no message to read
    refused: bool


@dataclass(kw_only=True)
class SelfChecked(_Event):
    kind: Literal["self-checked"] = "self-checked"
    tree: str
    complete: bool
    evidence: bool


@dataclass(kw_only=True)
class Abandoned(_Event):
    kind: Literal["abandoned"] = "abandoned"


Event = Run | Waived | Assessed | Handed | Claimed | SelfChecked | Abandoned


def add(state: State, event: Event) -> None:
    file = state.folder / FILE_NAME
    # The line break comes first, so that a line which a killed writer left spoils no other.
    line = "\n" + json.dumps(asdict(event), separators=(",", ":"))
    with suppress(OSError):
        with file.open("ab") as stream:
            size = stream.tell() + stream.write(line.encode())
        if size > LARGEST:
            write_atomically(file, file.read_bytes()[size // 2 :].partition(b"\n")[2])


def read(state: State) -> list[Event]:
    """Oldest first. A damaged line is left out."""
    from pydantic import Discriminator, TypeAdapter  # which writers need not wait for

    adapter: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Discriminator("kind")])
    events = []
    with suppress(FileNotFoundError):
        for line in (state.folder / FILE_NAME).read_bytes().splitlines():
            with suppress(ValueError):
                events.append(adapter.validate_json(line))
    return sorted((e for e in events if 0 < e.time < 2**34), key=lambda event: event.time)
