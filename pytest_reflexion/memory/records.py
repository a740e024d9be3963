"""What the memory knows: failures, and the fixes that cured them."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_reflexion.flags import count
from pytest_reflexion.observation import Failure, normalise
from pytest_reflexion.redact import MASK
from pytest_reflexion.state import digest

ID_LENGTH = 8
SHOWN_LINES = 24  # of a fix, in a hint
Difference = Literal["added", "changed", "removed"]
# What a person, an agent or a model can add to a failure, with the label that each is shown under.
REFLECTION = {
    "solution": "Solution",
    "root_cause": "Root cause",
    "why": "Why it happened",
    "prevention": "Prevention",
    "lesson": "Lesson",
}


@dataclass
class Hunk:
    """Lines that were replaced in one place, with a little of what stood around them."""

    path: str
    removed: list[str]
    added: list[str]
    above: list[str] = field(default_factory=list)
    below: list[str] = field(default_factory=list)
    scope: str = ""  # the function that it is in
    whole_file: bool = False  # the file was created or deleted


@dataclass
class Action:
    """A cure outside the tree. Values are never kept, except for the versions of packages."""

    kind: Literal["variable", "package", "file"]
    name: str
    change: Difference
    version: str = ""

    def __str__(self) -> str:
        verb = {
            "variable": {"added": "set", "changed": "change", "removed": "unset"},
            "package": {"added": "install", "changed": "install", "removed": "uninstall"},
            "file": {"added": "create", "changed": "edit", "removed": "delete"},
        }[self.kind][self.change]
        noun = "environment variable" if self.kind == "variable" else self.kind
        return f"{verb} the {noun} {self.name} {self.version}".strip()


@dataclass
class Cure:
    """An edit to the tree or its surroundings: a fix if it worked, an attempt if it did not."""

    hunks: list[Hunk] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.hunks or self.actions)

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Cure":
        hunks, actions = fields["hunks"], fields["actions"]
        return cls([Hunk(**hunk) for hunk in hunks], [Action(**action) for action in actions])

    @property
    def id(self) -> str:
        edits = [(hunk.path, hunk.removed, hunk.added) for hunk in self.hunks]
        return digest(edits, [str(action) for action in self.actions])[:ID_LENGTH]

    @property
    def size(self) -> int:
        return sum(len(hunk.removed) + len(hunk.added) for hunk in self.hunks)

    @property
    def is_redacted(self) -> bool:
        return any(MASK in line for hunk in self.hunks for line in hunk.removed + hunk.added)

    def lines(self, most: int | None = None) -> list[str]:
        """As it is shown."""
        shown, path = [str(action) for action in self.actions], None
        for hunk in self.hunks:
            if hunk.path != path:
                fate = (" (new)" if hunk.added else " (deleted)") if hunk.whole_file else ""
                shown.append((path := hunk.path) + fate)
            text = [line for line in hunk.removed + hunk.added if line.strip()]
            indent = min((len(line) - len(line.lstrip()) for line in text), default=0)
            shown += [f"  - {line[indent:][:300]}" for line in hunk.removed if line.strip()]
            shown += [f"  + {line[indent:][:300]}" for line in hunk.added if line.strip()]
        if most and len(shown) > most + 1:
            return [*shown[:most], f"  ... and {len(shown) - most} more lines"]
        return shown


@dataclass
class Fix:
    cure: Cure
    learned: str  # a date
    worked: int = 1
    failed: int = 0  # times that it was followed, and the failure stayed

    @property
    def id(self) -> str:
        return self.cure.id

    @property
    def record(self) -> str:
        failed = f", failed {count(self.failed, 'time')}" if self.failed else ""
        return f"worked {count(self.worked, 'time')}{failed}"


@dataclass
class Entry:
    """One failure, however many tests and runs met it."""

    signature: str
    test: str
    chain: list[str]
    message: str
    place: str = ""  # path and function
    source: str = ""  # the line that raised
    first_seen: str = ""
    reflection: dict[str, str] = field(default_factory=dict)
    project: str = ""  # in the user's own store, where it came from

    @classmethod
    def of(cls, failure: Failure, today: str) -> "Entry":
        origin = failure.origin
        place = f"{origin.path}, in {origin.function}" if origin else ""
        source = origin.source if origin else ""
        about = (failure.test, failure.chain, failure.message[:500], place, source, today)
        return cls(failure.signature, *about)

    @property
    def id(self) -> str:
        return self.signature[:ID_LENGTH]

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0][:200]

    def notes(self) -> list[str]:
        fields = self.reflection
        return [f"{label}: {fields[name]}" for name, label in REFLECTION.items() if name in fields]


@dataclass
class Link:
    """A fix cured a failure, as this test met it."""

    fix: Fix
    test: str
    gist: str


def gist(message: str) -> str:
    """Equal for messages that say the same, whichever run they are from."""
    lines = message.splitlines() or [""]
    causes = [line for line in lines if line.startswith("caused by ")]
    text = normalise(" ".join([lines[0], *causes]))[:400]
    return re.sub(r"^AssertionError: (?=assert)", "", text).strip()
