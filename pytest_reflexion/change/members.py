"""In a monorepo, one member's tests say nothing about another's: which does a change reach?"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property

from pytest_reflexion.change import configs
from pytest_reflexion.change.conventions import Conventions
from pytest_reflexion.change.tree import Tree, folders
from pytest_reflexion.errors import UserError
from pytest_reflexion.settings import matches

TOP = ""  # what lies in no other member
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
_ASIDE = re.compile(r"(?:^|/)(?:tests?|testing|docs?|examples?|samples|benchmarks)/")
_NOT_OUR_OWN = re.compile(r"\{\{|(?:^|/)(?:templates?|_?vendor|third_party)/")
_PROSE = (".md", ".rst")
_STRAYS = ("scripts/", "tools/", "docs/", "examples/", "benchmarks/")  # their tests are no suite
_COMMON_GROUND = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "conftest.py")
SETTINGS = tuple(configs.SOURCES["pytest"])
_DECLARING = (*SETTINGS, "setup.py", "requirements.txt")


def project_of(now: Tree, folder: str) -> str:
    """The folder that pytest would take for its root, if it were started in `folder`."""
    if (config := configs.nearest(now, "pytest", folder)).path:
        return config.folder
    return next((each for each in folders(folder) if f"{each}/pyproject.toml" in now), TOP)


def is_monorepo(now: Tree) -> bool:
    return any(path.endswith(SETTINGS) and "/" in path for path in now.blobs)


class Members:
    def __init__(self, now: Tree, changed: Collection[str]) -> None:
        self._now, self._changed = now, changed
        self._home = cache(self._member_around)
        self._conventions = cache(lambda at: Conventions(configs.nearest(now, "pytest", at)))

    def of(self, path: str) -> str:
        return self._home(posixpath.dirname(path))

    @cached_property
    def with_tests(self) -> set[str]:
        """One whose tests the change deleted has them to answer for, if it is still there."""
        gone = (path for path in self._changed if path not in self._now)
        emptied = set(map(self.of, filter(self._is_named_for_tests, gone))) - {TOP}
        return emptied | {
            m for m, files in self._suspects.items() if any(map(self._has_tests, files))
        }

    def tests_of(self, member: str) -> set[str]:
        return set(filter(self._has_tests, self._suspects.get(member, ())))

    def is_searched(self, path: str) -> bool:
        """Does it lie where its member has pytest look?"""
        testpaths = self._conventions(self.of(path)).testpaths
        return not testpaths or "." in testpaths or matches(path, testpaths)

    def wholly_among(self, files: Collection[str]) -> set[str]:
        """The members that have no tests but in these files."""
        return {
            member
            for member, own in self._suspects.items()
            if not any(map(self._has_tests, own.difference(files)))
        }

    def is_proper(self, member: str) -> bool:
        """Not an example, a template, a package's data or someone else's code."""
        in_a_package = any(f"{above}/__init__.py" in self._now for above in folders(member)[1:])
        return _is_shipped(f"{member}/") and not (in_a_package or _NOT_OUR_OWN.search(f"{member}/"))

    def reached(self) -> set[str]:
        """Those that hold a changed file, and those that use one, however indirectly."""
        holding = {self.of(p) for p in self._changed if self.of(p) or not p.endswith(_PROSE)}
        suites = set(filter(self.is_proper, self.with_tests))
        if any(name in self._changed for name in _COMMON_GROUND):
            return holding | suites
        spread = new = set(map(self.of, filter(_is_shipped, self._changed)))
        while new and not suites <= holding | spread:
            users = {*self._importing(new), *self._declaring(new)}
            new = set(filter(self.is_proper, users - spread))
            spread = spread | new
        return holding | spread

    def _member_around(self, folder: str) -> str:
        try:
            return project_of(self._now, folder)
        except UserError:  # settings that cannot be read are a template's, unless just broken
            own = (posixpath.join(folder, name) for name in SETTINGS)
            if not folder or (self.is_proper(folder) and any(p in self._changed for p in own)):
                raise
            return self._home(posixpath.dirname(folder))

    @cached_property
    def _suspects(self) -> dict[str, set[str]]:
        """By member, the files in which its settings would have pytest look for tests."""
        found: dict[str, set[str]] = defaultdict(set)
        for path in self._now.blobs:
            if self.of(path) or not path.startswith(_STRAYS):
                if self._is_named_for_tests(path) or self._may_hold_doctests(path):
                    found[self.of(path)].add(path)
        return found

    def _is_named_for_tests(self, path: str) -> bool:
        return self._conventions(self.of(path)).names_a_module(path)

    def _may_hold_doctests(self, path: str) -> bool:
        taken = self._conventions(self.of(path))
        if not (taken.names_doctests(path) or (taken.doctests_in_modules and path.endswith(".py"))):
            return False
        return self.is_searched(path)

    def _has_tests(self, path: str) -> bool:
        """Names mislead: a load test has none."""
        if path in self._now.absent:
            return True
        text, taken = self._now.module(path).text, self._conventions(self.of(path))
        has_doctests = ">>> " in text and self._may_hold_doctests(path)
        return has_doctests or (self._is_named_for_tests(path) and taken.defines_tests(text))

    @cached_property
    def _provided(self) -> dict[str, set[str]]:
        """The top-level names under which each member's code may be imported."""
        provided: dict[str, set[str]] = defaultdict(set)
        for path in (*self._now.python_files, *self._changed):
            if path.endswith(".py") and _is_shipped(path):
                inside = path.removeprefix(self.of(path)).lstrip("/").removeprefix("src/")
                provided[self.of(path)].add(re.split(r"[/.]", inside)[0])
                provided[self.of(path)].add(self._now.module_name(path).partition(".")[0])
        return provided

    def _importing(self, used: set[str]) -> Iterator[str]:
        names = set().union(*(self._provided[each] for each in used))
        for path, name in importers(self._now, names):
            if name not in self._provided[self.of(path)]:
                yield self.of(path)

    def _declaring(self, used: set[str]) -> Iterator[str]:
        """By a requirement or a path. This finds namespace packages and dynamic imports too."""
        settings = "".join(self._text(member, "pyproject.toml") for member in used)
        names = re.findall(r"(?ms)^\[(?:project|tool\.poetry)\].*?^name *= *.([\w.-]+)", settings)
        choice = "|".join(re.sub(r"[-_.]", "[-_.]", name) for name in names) or "(?!)"
        required = re.compile(rf"(?im)(?:^|(?<!= )(?<!=)[\"'])(?:{choice})(?![\w./-])")
        changed = set().union(*map(folders, filter(_is_shipped, self._changed)))
        for member in {self.of(path) for path in self._now.blobs if path.endswith(SETTINGS)}:
            text = "\n".join(self._text(member, name) for name in _DECLARING)
            steps = re.findall(r"\.\./[\w./-]+", text)
            places = {posixpath.normpath(posixpath.join(member, step)) for step in steps}
            inside = {self._home(place) for place in places} - {TOP}
            if required.search(text) or places & changed or inside & used:
                yield member

    def _text(self, member: str, name: str) -> str:
        return self._now.module(posixpath.join(member, name)).text


def _is_shipped(path: str) -> bool:
    return not (_ASIDE.search(path) or _TEST_FILE.search(path) or path.endswith(_PROSE))


def importers(now: Tree, names: set[str]) -> Iterator[tuple[str, str]]:
    """Each file that imports one of these, with that name."""
    if choice := "|".join(filter(str.isidentifier, names)):
        pattern = rf"^[[:space:]]*(from +|import +(.*, *)?)({choice})([^[:alnum:]_]|$)"
        found = now.repository.run("grep", "--untracked", "-zE", pattern, "--", "*.py")
        for path, _, line in (row.partition("\0") for row in os.fsdecode(found.stdout).split("\n")):
            yield from ((path, name) for name in names.intersection(re.findall(r"\w+", line)))
