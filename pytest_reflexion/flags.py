"""What the gate and the memory say: flags and hints."""

from dataclasses import dataclass, field
from typing import Literal

from pytest_reflexion.state import digest

Severity = Literal["block", "warn"]
HintKind = Literal["known-fix", "related", "failed-attempt", "flaky", "diagnosis", "escalation"]
ID_LENGTH = 6


def fingerprint(rule: str, path: str | None, about: object) -> str:
    """Identify a flag by its content, so that it survives reruns and shifted lines."""
    return digest(rule, path, about)[:32]


@dataclass
class Flag:
    """One cause for concern."""

    id: str
    fingerprint: str
    rule: str
    severity: Severity
    path: str | None
    line: int | None
    message: str
    next_step: str
    waivable: bool
    waived: bool = False
    reason: str | None = None
    # Fingerprints of loosened settings under which this flag would not block.
    lifted_by: list[str] = field(default_factory=list)

    @property
    def blocks(self) -> bool:
        return self.severity == "block" and not self.waived


@dataclass(frozen=True)
class Hint:
    """What the memory knows about a failure. It is text to show, never to run."""

    kind: HintKind
    text: str


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(names: list[str], shown: int = 3) -> str:
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def subject(names: list[str]) -> str:
    return f"{some(names)} {'is' if len(names) == 1 else 'are'}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
