"""What pytest and the analyst say to each other.

pytest sends a `Request`, and hears `Ready` before the first test. It then sends an `Ending`, and
hears a `Conclusion`. In place of either answer, a `UserError` may come.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pytest_reflexion.observation import Observation
    from pytest_reflexion.observe.invocation import Invocation


class Request(NamedTuple):
    root: Path
    project: str  # pytest's root folder, relative to `root`
    start: Path  # where pytest was started
    folder: Path
    command: list[str]
    invocation: "Invocation"
    base: str | None
    gating: bool
    memory_only: bool  # a report-only run that plainly leaves tests out
    shard: Path | None = None  # where to write a part's evidence, in place of a verdict
    compact: bool = False
    in_turn: bool = False  # a monorepo's other members will run too

    @property
    def may_be_inner_loop(self) -> bool:
        """A report-only run with arguments, which may turn out to be partial."""
        return not self.gating and bool(self.invocation.narrowing or self.invocation.others)


class Ready(NamedTuple):
    watched: Mapping[str, str]  # red tests, with their signatures
    notices: Sequence[str]


class Ending(NamedTuple):
    observation: "Observation"
    width: int
    colour: bool
    hidden: int = 0  # characters of tracebacks that the compact form stands in for


class Conclusion(NamedTuple):
    complete: bool
    summary: str
