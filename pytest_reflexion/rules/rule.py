"""What a rule is: a name, a next step, and a pure function from evidence to sightings."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Severity


@dataclass(frozen=True)
class Sighting:
    path: str | None
    line: int | None
    message: str
    # What a waiver is bound to. No line numbers, so that it survives unrelated edits.
    about: object = None
    severity: Severity | None = None  # where this sighting differs from its rule
    next_step: str | None = None


Detector = Callable[[Evidence], Iterable[Sighting]]


@dataclass(frozen=True)
class Rule:
    id: str
    next_step: str
    severity: Severity
    waivable: bool
    detect: Detector

    @property
    def page(self) -> str:
        """What `reflexion explain` prints: the docstring of the rule's module."""
        return sys.modules[self.detect.__module__].__doc__ or ""


def rule(
    id: str, next_step: str, *, severity: Severity = "block", waivable: bool = True
) -> Callable[[Detector], Rule]:
    return lambda detect: Rule(id, next_step, severity, waivable, detect)
