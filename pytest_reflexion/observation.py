"""What a pytest process saw. This is all that crosses from there to the analysis.

Paths are relative to the repository, with `/`. A test's key is `path::name`, since pytest's
node ids are relative to a root that varies, and can collide.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from pytest_reflexion.state import digest

# From the weakest claim to the worst news: where two reports meet, the later word here wins.
OUTCOMES = (
    "idle",  # left out by one of our own runs
    "deselected",
    "dropped",  # left out by a hook that did not report it
    "unrun",
    "passed",
    "xpassed",
    "skipped",
    "xfailed",
    "failed",
    "error",
)
PASSED = frozenset({"passed", "xpassed"})
FAILED = frozenset({"failed", "error"})
RAN = PASSED | FAILED
INTEGRATION = ""  # what an integration test claims: no requirement has this name
LEFT_OUT = frozenset({"deselected", "dropped"})

_VOLATILE = re.compile(
    r"0x[0-9a-fA-F]{4,}"
    r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\b[0-9a-f]{16,}\b"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*|\b\d\d:\d\d:\d\d[\d.]*|\b\d{9,}(?:\.\d+)?"
    r"|datetime\.datetime\([\d, ]+|(?<=127\.0\.0\.1)\W{1,3}\d+|(?<=localhost)\W{1,3}\d+"
    r"|(?:[A-Za-z]:)?[/\\](?:[\w.~-]+[/\\])*?(?:tmp|Temp|folders|pytest-of-[\w.-]+)[/\\][^\s'\"]*"
    r"|\S*\.\.\.\S*"
)
_SET = re.compile(r"\{([^{}:]+)\}")


def names_test(name: str, test: str) -> bool:
    """Is `name` this test's id, that of its class, file or folder, or its bare name?"""
    is_above = test.startswith((f"{name}::", f"{name}[", f"{name}/"))
    return is_above or name in (test, function_of(test))


def function_of(test: str) -> str:
    return test.partition("[")[0].rpartition("::")[2]


@lru_cache(maxsize=4096)
def _signature(place: str, *chain: str) -> str:
    return digest(chain, re.sub(r"[\s,]+", "", place).replace("'", '"'))[:16]


def worst(*outcomes: str) -> str:
    return max(outcomes, key=OUTCOMES.index)


def normalise(message: str) -> str:
    """Drop what differs between two runs of one failure: addresses, ids, times, set order."""
    steady = _VOLATILE.sub("_", message)
    return _SET.sub(lambda match: "{" + ", ".join(sorted(match[1].split(", "))) + "}", steady)


@dataclass(slots=True)
class Test:
    """One test function, with the outcome of each of its cases ("" or "[parameters]")."""

    path: str
    name: str
    home: str  # where it is defined, which differs from `path` when it is inherited
    line: int
    doctest: bool = False
    cases: dict[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.path}::{self.name}"

    @property
    def function(self) -> str:
        return function_of(self.name)

    @property
    def qualname(self) -> str:
        return self.name.replace("::", ".")

    def cases_that(self, outcomes: frozenset[str] | set[str]) -> list[str]:
        return [case for case, outcome in self.cases.items() if outcome in outcomes]


@dataclass(frozen=True, slots=True)
class Frame:
    path: str
    line: int
    function: str
    source: str


@dataclass(slots=True)
class Failure:
    test: str  # key and case; just a path when that file could not be collected
    nodeid: str
    phase: str  # collect, setup, call or teardown
    chain: list[str]  # exception types, from the one raised back to its first cause
    message: str
    frames: list[Frame] = field(default_factory=list)  # the project's, innermost last
    origin: Frame | None = None  # the innermost project frame of the first cause
    facts: dict[str, str] = field(default_factory=dict)  # read off the exceptions, for diagnosis

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Failure":
        """The reverse of `dataclasses.asdict`."""
        frames = [Frame(**frame) for frame in fields["frames"]]
        origin = Frame(**fields["origin"]) if fields["origin"] else None
        return replace(cls(**fields), frames=frames, origin=origin)

    @property
    def path(self) -> str:
        return self.test.partition("::")[0]

    @property
    def key(self) -> str:
        path, separator, rest = self.test.partition("::")
        return path + separator + rest.partition("[")[0]

    @property
    def name(self) -> str:
        return self.test.partition("::")[2] or self.path

    @property
    def qualname(self) -> str:
        """Of its function, within its file."""
        return self.key.partition("::")[2].replace("::", ".")

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0][:200]

    @property
    def signature(self) -> str:
        """Equal for the same failure, wherever its lines have moved to."""
        place = self.origin.source if self.origin else normalise(self.headline)
        return _signature(place, *self.chain)

    @property
    def cause(self) -> tuple[str, str, int]:
        """Equal for the failures of one run that have one cause."""
        place = (self.origin.path, self.origin.line) if self.origin else (self.path, 0)
        return (self.signature, *place)


@dataclass(slots=True)
class Dependencies:
    """What one test touched while it ran."""

    functions: set[tuple[str, str]] = field(default_factory=set)  # path and qualified name
    files: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)
    spawned: bool = False


@dataclass
class Lines:
    """What the coverage tracer saw."""

    # By the path in the tree and the file that really ran, which may be an installed copy.
    executed: dict[tuple[str, str], set[int]] = field(default_factory=dict)
    in_children: set[str] = field(default_factory=set)
    preloaded: set[str] = field(default_factory=set)  # imported before measuring could start
    shared: bool = False  # the tracer was someone else's, with their choice of files
    problem: str | None = None

    def merge(self, other: "Lines") -> None:
        for path, lines in other.executed.items():
            self.executed.setdefault(path, set()).update(lines)
        self.in_children |= other.in_children
        self.preloaded |= other.preloaded
        self.shared |= other.shared
        self.problem = self.problem or other.problem


@dataclass
class Observation:
    tests: dict[str, Test] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    skips: dict[str, str] = field(default_factory=dict)  # reasons, by test or by whole file
    forged: dict[str, str] = field(default_factory=dict)  # what really happened, by test
    masked: dict[str, str] = field(default_factory=dict)  # failures that a hook made skips
    subtests: dict[str, tuple[int, int]] = field(default_factory=dict)  # run, and skipped
    rerun: set[str] = field(default_factory=set)
    warnings: dict[tuple[str, int], str] = field(default_factory=dict)
    dependencies: dict[str, Dependencies] = field(default_factory=dict)
    modules: dict[str, str] = field(default_factory=dict)  # by path, the file that was imported
    files: set[str] = field(default_factory=set)  # in our own runs: all that were imported
    lines: Lines | None = None
    claims: dict[str, list[str]] = field(default_factory=dict)  # tests, by requirement
    lines_by_test: dict[str, dict[str, set[int]]] = field(default_factory=dict)  # on request
    interruption: str | None = None
    status: int = 0
    seconds: float = 0
    workers: int = 0
    import_path: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # the command line's files and folders
    reports: list[str] = field(default_factory=list)  # files that the run was told to write
    junit: str | None = None

    def merge(self, other: "Observation") -> None:
        """Add what a worker saw. Every worker collects everything, and runs a part."""
        for key, test in other.tests.items():
            cases = self.tests.setdefault(key, test).cases
            for case, outcome in test.cases.items():
                cases[case] = worst(outcome, cases.get(case, outcome))
        known = {failure.test for failure in self.failures if failure.phase == "collect"}
        self.failures += [failure for failure in other.failures if failure.test not in known]
        self.skips |= other.skips
        self.forged |= other.forged
        self.masked |= other.masked
        self.subtests |= other.subtests
        self.rerun |= other.rerun
        self.warnings |= other.warnings
        self.dependencies |= other.dependencies
        for name, tests in other.claims.items():
            self.claims[name] = list(dict.fromkeys([*self.claims.get(name, ()), *tests]))
        self.modules |= other.modules
        self.files |= other.files
        self.interruption = self.interruption or other.interruption
        if other.lines:
            self.lines = self.lines or Lines()
            self.lines.merge(other.lines)

    def outcome(self, test: str) -> str | None:
        path, _, rest = test.partition("::")
        name, bracket, case = rest.partition("[")
        found = self.tests.get(f"{path}::{name}")
        return found.cases.get(bracket + case) if found else None

    def ids(self, outcomes: frozenset[str] | set[str]) -> Iterator[str]:
        for key, test in self.tests.items():
            for case in test.cases_that(outcomes):
                yield key + case

    def counts(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for test in self.tests.values():
            total.update(test.cases.values())
        return total

    @property
    def collection_errors(self) -> list[Failure]:
        return [failure for failure in self.failures if failure.phase == "collect"]

    @property
    def finished(self) -> bool:
        """Did every test that was selected get its turn?"""
        return not (self.interruption or self.collection_errors or any(self.ids({"unrun"})))


def by_cause(failures: list[Failure]) -> list[list[Failure]]:
    groups: dict[object, list[Failure]] = {}
    for failure in sorted(failures, key=lambda failure: failure.test):
        groups.setdefault(failure.cause, []).append(failure)
    return list(groups.values())
