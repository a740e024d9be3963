"""What a command learns from the place where it is run."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_reflexion import assignment, launch
from pytest_reflexion.assignment import Task
from pytest_reflexion.change.git import Repository
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.errors import UserError
from pytest_reflexion.state import find_root
from pytest_reflexion.task.references import Resolver

if TYPE_CHECKING:
    from pytest_reflexion.change.change import Change


def change_here() -> "Change":
    from pytest_reflexion.analyst import opening  # which a report does not need

    repository = Repository(find_root(Path.cwd()))
    return opening.find_change(repository, None, launch.project_for(repository, Path.cwd()))


def resolver_here(change: "Change") -> Resolver:
    return Resolver(change.after, inside(".", change.repository.root))


def require_task(change: "Change") -> Task:
    if task := assignment.current(change.repository.state):
        return task
    raise UserError('no task is open. Start one with `reflexion begin "TASK"`.')


def inside(name: str, root: Path) -> str:
    """A path or a test's id, as typed here, from the repository's root."""
    path, separator, rest = name.partition("::")
    file = root / path if (root / path).exists() and not Path(path).exists() else Path(path)
    if separator or "/" in path or file.suffix or file.exists():
        return Path(os.path.relpath(file.resolve(), root)).as_posix() + separator + rest
    return name  # a test's bare name


def redirections(now: Tree) -> set[str]:
    """The untracked files that the shell's `>` sends our output to."""
    with suppress(OSError):
        streams = [os.fstat(1), os.fstat(2)]
        files = {path: (now.repository.root / path).lstat() for path in now.untracked}
        return {p for p, file in files.items() if any(os.path.samestat(s, file) for s in streams)}
    return set()
