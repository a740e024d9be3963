"""In a monorepo, one member's tests say nothing about another's."""

import os
import posixpath
import re
from collections.abc import Iterable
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
    home = cache(lambda folder: project_of(now, folder))
    reached = {home(posixpath.dirname(path)) for path in changed}
    if sum(posixpath.basename(path) in configs.FILE_NAMES for path in now.blobs) < 2:
        return reached
    code = [path for path in now.python_files if not _ASIDE.search(path)]
    new = reached
    while new:
        own = (path for path in code if home(posixpath.dirname(path)) in new)
        names = {now.module_name(path).partition(".")[0] for path in own}
        importers = {home(posixpath.dirname(path)) for path in _importers(now, names)}
        new = {member for member in importers - reached if not _ASIDE.search(f"{member}/")}
        reached = reached | new
    return reached


def _importers(now: Tree, names: set[str]) -> list[str]:
    if not (choice := "|".join(filter(str.isidentifier, names))):
        return []
    pattern = rf"^[[:space:]]*(from|import) +({choice})([^[:alnum:]_]|$)"
    found = now.repository.run("grep", "--untracked", "-lzE", pattern, "--", "*.py")
    return os.fsdecode(found.stdout).split("\0")[:-1]


def note_verdict(now: Tree, member: str, complete: bool) -> None:
    if member:
        judged = [other for other in _judged(now) if other != member] + [member] * complete
        now.repository.state.record("members", {_key(now): judged})


def _judged(now: Tree) -> list[str]:
    return list(now.repository.state.recall("members").get(_key(now), []))


def _key(now: Tree) -> str:
    """Without what one member's run may leave behind for the next."""
    return now.hash(without={path for path in now.untracked if not path.endswith(".py")})
