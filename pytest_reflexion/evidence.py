"""Everything that was observed about a change. Rules read this, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_reflexion.assignment import Task
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import SettingChange
from pytest_reflexion.change.module import Module
from pytest_reflexion.observation import Failure, Observation, Test
from pytest_reflexion.settings import Settings


@dataclass(frozen=True)
class Finding:
    """Something that ruff or mypy reports."""

    path: str
    line: int
    code: str
    message: str


@dataclass
class Check:
    """The result of ruff, mypy or a named command. A failed checker has new findings."""

    name: str
    status: Literal["ok", "failed", "no-answer", "off"]
    seconds: float = 0
    detail: str = ""
    configured: bool = True  # the project asked for this check
    findings: list[Finding] = field(default_factory=list)
    old_findings: int = 0


@dataclass(frozen=True)
class FileCoverage:
    """The first lines of a file's changed statements."""

    covered: list[int]
    missed: list[int]
    unmeasured: list[int]


@dataclass
class Coverage:
    total: float | None = None
    base_total: float | None = None
    fail_under: float | None = None  # the project's own threshold
    changed: dict[str, FileCoverage] = field(default_factory=dict)
    problem: str | None = None

    @property
    def covered(self) -> int:
        return sum(len(file.covered) for file in self.changed.values())

    @property
    def missed(self) -> int:
        return sum(len(file.missed) for file in self.changed.values())


@dataclass(frozen=True)
class Partial:
    """The command line or the environment left tests out."""

    cause: str
    left_out: list[str]


@dataclass
class Parts:
    """The shards that stand for one run."""

    expected: int | None = None
    merged: int = 0
    foreign: dict[str, str] = field(default_factory=dict)  # by file, how its tree differs
    stale_copies: dict[str, str] = field(default_factory=dict)

    @property
    def missing(self) -> int:
        return max((self.expected or 0) - self.merged - len(self.foreign), 0)


@dataclass(frozen=True)
class Lost:
    """Cases of a test that ran on the base, and do not run now."""

    test: Test  # as it was on the base
    cases: list[str]
    now: str | None  # their outcome now; None when they were not collected


@dataclass(frozen=True)
class Witness:
    """A new test that failed earlier in this change, in the form that it had then."""

    failure: Failure
    files: dict[str, str]  # the text of its own, and of the shared ones that the change edited
    cases: int

    @property
    def module(self) -> Module:
        return Module(self.failure.path, self.files[self.failure.path])


@dataclass
class Promises:
    """What became of the base's tests."""

    broken: list[Failure] = field(default_factory=list)  # in their old form, on the new source
    lost: list[Lost] = field(default_factory=list)
    doubts: list[tuple[str | None, str]] = field(default_factory=list)  # no answer: where and why
    silenced: list[Witness] = field(default_factory=list)  # they would still fail
    unchecked: list[str] = field(default_factory=list)  # edited, and in neither form run here
    replayed: int = 0
    inquired: bool = False  # otherwise the empty lists above mean nothing


@dataclass(frozen=True)
class Proof:
    holds: bool
    detail: str
    failing: bool = False  # it fails for a red test

    def or_else(self, other: "Proof | None") -> "Proof":
        return other if other and other.holds and not (self.holds or self.failing) else self


@dataclass(frozen=True)
class Fulfilment:
    """What a whole run shows of the open task."""

    requirements: dict[str, Proof]
    new_tests: list[str]
    reproduction: Proof | None  # a new test fails on the old source
    integration: Proof
    docs: list[str]

    @classmethod
    def of(cls, noted: Mapping[str, Any]) -> "Fulfilment":
        requirements = {name: Proof(**proof) for name, proof in noted["requirements"].items()}
        reproduction = noted["reproduction"] and Proof(**noted["reproduction"])
        integration = Proof(**noted["integration"])
        return cls(requirements, noted["new_tests"], reproduction, integration, noted["docs"])

    def joined(self, other: "Fulfilment") -> "Fulfilment":
        """With what another member's run shows."""
        return Fulfilment(
            {
                name: own.or_else(other.requirements[name])
                for name, own in self.requirements.items()
            },
            list(dict.fromkeys(self.new_tests + other.new_tests)),
            self.reproduction and self.reproduction.or_else(other.reproduction),
            self.integration.or_else(other.integration),
            self.docs,
        )


@dataclass
class Evidence:
    change: Change
    settings: Settings
    run: Observation
    executed: dict[str, set[int]] = field(default_factory=dict)  # lines, for measured files
    partial: Partial | None = None
    parts: Parts | None = None
    stale_copies: dict[str, str] = field(default_factory=dict)  # by path, the file that ran
    unbuilt: list[str] = field(default_factory=list)  # newer than what was compiled from them
    changed_during_run: list[str] = field(default_factory=list)
    coverage: Coverage | None = None
    checks: list[Check] = field(default_factory=list)
    promises: Promises = field(default_factory=Promises)
    setting_changes: list[SettingChange] = field(default_factory=list)
    proposed_settings: Settings | None = None  # the tree's own, which may be looser
    undone_fixes: list[tuple[str, int | None, str]] = field(default_factory=list)

    task: Task | None = None
    fulfilment: Fulfilment | None = None
    others: list[str] = field(default_factory=list)  # a monorepo's members, with runs of their own
    unheard: list[str] = field(default_factory=list)  # those whose runs are still to come

    def check(self, name: str) -> Check | None:
        return next((check for check in self.checks if check.name == name), None)
