"""In a monorepo, one member's tests say nothing about another's: which does a change reach?"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property, partial

from pytest_reflexion.change import configs
from pytest_reflexion.change.tree import Tree, folders

TOP = ""  # what lies in no other member
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
_ASIDE = re.compile(r"(?:^|/)(?:tests?|testing|docs?|examples?|samples|benchmarks)/")
_NOT_OUR_OWN = re.compile(r"\{\{|(?:^|/)(?:templates?|_?vendor|third_party)/")
_STRAYS = ("scripts/", "tools/", "docs/", "examples/", "benchmarks/")  # their tests are no suite
_COMMON_GROUND = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "conftest.py")
_SETTINGS = tuple(configs.SOURCES["pytest"])
_DECLARING = (*_SETTINGS, "setup.py", "requirements.txt")


def project_of(now: Tree, folder: str) -> str:
    """The folder that pytest would take for its root, if it were started in `folder`."""
    if (config := configs.nearest(now, "pytest", folder)).path:
        return config.folder
    return next((each for each in folders(folder) if f"{each}/pyproject.toml" in now), TOP)


def is_monorepo(now: Tree) -> bool:
    return any(path.endswith(_SETTINGS) and "/" in path for path in now.blobs)


class Members:
    def __init__(self, now: Tree, changed: Collection[str]) -> None:
        self._now, self._changed = now, changed
        self._home = cache(partial(project_of, now))

    def of(self, path: str) -> str:
        return self._home(posixpath.dirname(path))

    @cached_property
    def with_tests(self) -> set[str]:
        """Those whose tests the change deleted still have them to answer for."""
        tests = filter(_TEST_FILE.search, (*self._now.python_files, *self._changed))
        return {self.of(test) for test in tests if self.of(test) or not test.startswith(_STRAYS)}

    @property
    def top_has_settings(self) -> bool:
        return configs.nearest(self._now, "pytest", TOP).path is not None

    def reached(self) -> set[str]:
        """Those that hold a changed file, and those that use one, however indirectly."""
        holding = set(map(self.of, self._changed))
        suites = set(filter(is_proper, self.with_tests))
        if any(name in self._changed for name in _COMMON_GROUND):
            return holding | suites
        spread = new = set(map(self.of, filter(_is_shipped, self._changed)))
        while new and not suites <= holding | spread:
            users = {*self._importing(new), *self._declaring(new)}
            new = set(filter(is_proper, users - spread))
            spread = spread | new
        return holding | spread

    def beyond_the_top(self) -> set[str]:
        """Where the top has a suite, other projects are add-ons unless it is a workspace."""
        is_workspace = "[tool.uv.workspace]" in self._now.module("pyproject.toml").text
        code = (path for path in self._changed if path.endswith(".py"))
        return set(filter(is_proper, self.reached() if is_workspace else map(self.of, code)))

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
        for path, name in _imports(self._now, names):
            if name not in self._provided[self.of(path)]:
                yield self.of(path)

    def _declaring(self, used: set[str]) -> Iterator[str]:
        """By a requirement or a path. This finds namespace packages and dynamic imports too."""
        settings = "".join(self._text(member, "pyproject.toml") for member in used)
        names = re.findall(r"(?ms)^\[(?:project|tool\.poetry)\].*?^name *= *.([\w.-]+)", settings)
        choice = "|".join(re.sub(r"[-_.]", "[-_.]", name) for name in names) or "(?!)"
        required = re.compile(rf"(?im)(?:^|(?<!= )(?<!=)[\"'])(?:{choice})(?![\w./-])")
        changed = set().union(*map(folders, filter(_is_shipped, self._changed)))
        for member in {self.of(path) for path in self._now.blobs if path.endswith(_SETTINGS)}:
            text = "\n".join(self._text(member, name) for name in _DECLARING)
            steps = re.findall(r"\.\./[\w./-]+", text)
            places = {posixpath.normpath(posixpath.join(member, step)) for step in steps}
            inside = {self._home(place) for place in places} - {TOP}
            if required.search(text) or places & changed or inside & used:
                yield member

    def _text(self, member: str, name: str) -> str:
        return self._now.module(posixpath.join(member, name)).text


def is_proper(member: str) -> bool:
    """Not an example, a template or someone else's code."""
    return _is_shipped(f"{member}/") and not _NOT_OUR_OWN.search(f"{member}/")


def _is_shipped(path: str) -> bool:
    return not (_ASIDE.search(path) or _TEST_FILE.search(path) or path.endswith((".md", ".rst")))


def _imports(now: Tree, names: set[str]) -> Iterator[tuple[str, str]]:
    """Each file that imports one of these, with that name."""
    if choice := "|".join(filter(str.isidentifier, names)):
        pattern = rf"^[[:space:]]*(from +|import +(.*, *)?)({choice})([^[:alnum:]_]|$)"
        found = now.repository.run("grep", "--untracked", "-zE", pattern, "--", "*.py")
        for path, _, line in (row.partition("\0") for row in os.fsdecode(found.stdout).split("\n")):
            yield from ((path, name) for name in names.intersection(re.findall(r"\w+", line)))
