"""`[tool.reflexion]`, and how a change to it is weighed."""

import difflib
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from typing import Any

from pytest_reflexion.errors import UserError

BUDGETS = {"simple": 200, "medium": 1000, "complex": 2500}  # tokens
SMALLEST_BUDGET = 100  # what is never cut needs this much


@dataclass(frozen=True)
class Settings:
    min_coverage: float = 80
    coverage: bool = True
    lint: bool = True
    types: bool = True
    commands: dict[str, str] = field(default_factory=dict)
    timeout: float = 600
    suite: str = ""
    required_tests: list[str] = field(default_factory=list)
    base_branches: list[str] = field(default_factory=list)
    warn: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    budgets: dict[str, int] = field(default_factory=dict)

    def budget(self, complexity: str) -> int:
        return (BUDGETS | self.budgets)[complexity]

    def asks_for(self, check: str) -> bool:
        return {"lint": self.lint, "types": self.types}.get(check, check in self.commands)

    def excludes(self, path: str | None) -> bool:
        return path is not None and matches(path, self.exclude)

    def with_value_of(self, other: "Settings", key: str) -> "Settings":
        return replace(self, **{key: getattr(other, key)})


KEYS = [entry.name for entry in fields(Settings)]


def parse(table: Mapping[str, Any], path: str) -> Settings:
    for key, value in table.items():
        if problem := _problem(key, value):
            raise UserError(f"{path}: [tool.reflexion] {problem}")
    return Settings(**table)


def in_first_of(pyprojects: Iterable[bytes]) -> Settings:
    """From the first of these committed files that has any."""
    for content in pyprojects:
        with suppress(ValueError, KeyError):
            return parse_leniently(tomllib.loads(content.decode("utf-8-sig"))["tool"]["reflexion"])
    return Settings()


def parse_leniently(table: Mapping[str, Any]) -> Settings:
    """For the base, whose mistakes must not stop the change that mends them."""
    return Settings(**{key: value for key, value in table.items() if not _problem(key, value)})


def stricter(old: Settings, new: Settings) -> Settings:
    """The keys in which the result differs from `new` are those that `new` loosens."""
    return Settings(
        min_coverage=max(old.min_coverage, new.min_coverage),
        coverage=old.coverage or new.coverage,
        lint=old.lint or new.lint,
        types=old.types or new.types,
        commands=new.commands | old.commands,
        timeout=new.timeout,
        suite=new.suite and old.suite,
        required_tests=new.required_tests
        + [test for test in old.required_tests if test not in new.required_tests],
        base_branches=[name for name in new.base_branches if name in old.base_branches],
        warn=[rule for rule in new.warn if rule in old.warn],
        exclude=[pattern for pattern in new.exclude if pattern in old.exclude],
        budgets=new.budgets,
    )


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Is `path` named by one of these globs, or inside something that is?"""
    return any(
        fnmatchcase(path, pattern + inside)
        for pattern in (pattern.removeprefix("./").rstrip("/") for pattern in patterns)
        for inside in ("", "/*", "::*")
    )


def nearest(word: str, known: Iterable[str]) -> str:
    return difflib.get_close_matches(word, list(known), n=1, cutoff=0)[0]


def _problem(key: str, value: object) -> str | None:
    if key not in KEYS:
        return f"has no setting {key!r}. Did you mean {nearest(key, KEYS)!r}?"
    default = getattr(Settings(), key)
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else -1
    if key == "min_coverage":
        fits, wanted = 0 <= number <= 100, "a number from 0 to 100"
    elif key == "timeout":
        fits, wanted = 0 < number <= 86400, "a number of seconds, up to 86400"
    elif key == "suite":
        fits, wanted = _is_command_line(value), "pytest arguments in one string"
    elif key == "budgets":
        fits = isinstance(value, dict) and all(
            name in BUDGETS and type(size) is int and size >= SMALLEST_BUDGET
            for name, size in value.items()
        )
        wanted = f"a table of {SMALLEST_BUDGET} tokens or more, for any of {', '.join(BUDGETS)}"
    elif isinstance(default, bool):
        fits, wanted = isinstance(value, bool), "true or false"
    elif isinstance(default, list):
        fits = isinstance(value, list) and all(isinstance(item, str) for item in value)
        wanted = "a list of strings"
    else:
        fits = isinstance(value, dict) and all(isinstance(item, str) for item in value.values())
        if isinstance(value, dict) and (taken := value.keys() & {"lint", "types"}):
            return f"commands has one named {taken.pop()!r}, like a built-in check. Rename it."
        wanted = 'a table of shell lines, such as { build = "python -m build" }'
    return None if fits else f"{key} is {value!r}. Make it {wanted}."


def _is_command_line(value: object) -> bool:
    try:
        return isinstance(value, str) and isinstance(shlex.split(value), list)
    except ValueError:
        return False
