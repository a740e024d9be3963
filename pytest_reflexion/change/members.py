"""In a monorepo, one member's tests say nothing about another's."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from pytest_reflexion.change import configs
from pytest_reflexion.change.tree import Tree, folders

_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_ASIDE = re.compile(r"(?:^|/)(?:tests?|testing|docs?|examples?|samples|benchmarks)/")


def project_of(now: Tree, folder: str) -> str:
    """The folder that pytest would take for its root, if it were started in `folder`."""
    if (config := configs.nearest(now, "pytest", folder)).path:
        return config.folder
    return next((each for each in folders(folder) if f"{each}/pyproject.toml" in now), "")


def unjudged(now: Tree, changed: Iterable[str]) -> list[str]:
    """The members with tests of their own that the change reaches, and lack a complete verdict."""
    tests = list(filter(_TEST_FILE.search, now.python_files))
    pending = sorted(_reached(now, list(changed)) - {"", *_judged(now)})
    return [member for member in pending if any(test.startswith(f"{member}/") for test in tests)]


def _reached(now: Tree, changed: list[str]) -> set[str]:
    """Those that hold a changed file, and those that import one of them, however indirectly."""

    @cache
    def home(folder: str) -> str:
        return project_of(now, folder)

    def member(path: str) -> str:
        return home(posixpath.dirname(path))

    reached = set(map(member, changed))
    if sum(posixpath.basename(path) in configs.FILE_NAMES for path in now.blobs) < 2:
        return reached
    provided: dict[str, set[str]] = defaultdict(set)
    for path in (p for p in (*now.python_files, *changed) if p.endswith(".py") and _is_shipped(p)):
        inside = path.removeprefix(member(path)).lstrip("/").removeprefix("src/")
        provided[member(path)].add(re.split(r"[/.]", inside)[0])
        provided[member(path)].add(now.module_name(path).partition(".")[0])
    spread = new = set(map(member, filter(_is_shipped, changed)))
    while new:
        names = set().union(*(provided[each] for each in new))
        importers = {
            member(path)
            for path, name in _imports(now, names)
            if name not in provided[member(path)]
        }
        new = {each for each in importers - spread if _is_shipped(f"{each}/")}
        spread = spread | new
    return reached | spread


def _is_shipped(path: str) -> bool:
    return not (_ASIDE.search(path) or _TEST_FILE.search(path) or path.endswith((".md", ".rst")))


def _imports(now: Tree, names: set[str]) -> Iterator[tuple[str, str]]:
    """Each file that imports one of these, with that name."""
    if choice := "|".join(filter(str.isidentifier, names)):
        pattern = rf"^[[:space:]]*(from +|import +(.*, *)?)({choice})([^[:alnum:]_]|$)"
        found = now.repository.run("grep", "--untracked", "-zE", pattern, "--", "*.py")
        for path, _, line in (row.partition("\0") for row in os.fsdecode(found.stdout).split("\n")):
            yield from ((path, name) for name in names.intersection(re.findall(r"\w+", line)))


def note_verdict(now: Tree, member: str, complete: bool) -> None:
    if member:
        judged = [other for other in _judged(now) if other != member] + [member] * complete
        now.repository.state.record("members", {_key(now): judged})


def _judged(now: Tree) -> list[str]:
    return list(now.repository.state.recall("members").get(_key(now), []))


def _key(now: Tree) -> str:
    """Without what one member's run may leave behind for the next."""
    return now.hash(without={path for path in now.untracked if not path.endswith(".py")})
