"""In a monorepo, one member's tests say nothing about another's."""

import posixpath
import re
from collections.abc import Iterable

from pytest_reflexion.change import configs
from pytest_reflexion.change.tree import Tree, folders

_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")


def project_of(now: Tree, folder: str) -> str:
    """The folder that pytest would take for its root, if it were started in `folder`."""
    if (config := configs.nearest(now, "pytest", folder)).path:
        return config.folder
    return next((each for each in folders(folder) if f"{each}/pyproject.toml" in now), "")


def unjudged(now: Tree, changed: Iterable[str]) -> list[str]:
    """The members with tests of their own that hold a changed file, and lack a complete verdict."""
    members = {project_of(now, folder) for folder in set(map(posixpath.dirname, changed))}
    tests = list(filter(_TEST_FILE.search, now.python_files))
    pending = sorted(members - {"", *_judged(now)})
    return [member for member in pending if any(test.startswith(f"{member}/") for test in tests)]


def note_verdict(now: Tree, member: str, complete: bool) -> None:
    if member:
        judged = [other for other in _judged(now) if other != member] + [member] * complete
        now.repository.state.record("members", {_key(now): judged})


def _judged(now: Tree) -> list[str]:
    return list(now.repository.state.recall("members").get(_key(now), []))


def _key(now: Tree) -> str:
    """Without what one member's run may leave behind for the next."""
    return now.hash(without={path for path in now.untracked if not path.endswith(".py")})
