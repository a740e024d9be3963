"""How a command starts the gate: with the whole suite, in the project that it is meant for."""

import shlex
import sys
from pathlib import Path

from pytest_reflexion.change import configs, members, tree
from pytest_reflexion.change.base import find
from pytest_reflexion.change.git import Repository


def project_at(repository: Repository, folder: Path) -> str:
    """The folder that pytest would take for its root, if it were started in `folder`."""
    here = "/".join(folder.resolve().relative_to(repository.root).parts)
    return members.project_of(tree.working(repository), here)


def project_for(repository: Repository, folder: Path, base: str | None = None) -> str:
    """At the top of a monorepo: a member that changed and is not judged, else the last one."""
    if project := project_at(repository, folder):
        return project
    now = tree.working(repository)
    if not configs.nearest(now, "pytest", "").path:
        before = tree.committed(repository, find(repository, base, "", now).commit)
        for member in members.unjudged(now, now.differences(before)):
            return member
    match repository.state.recall("evidence"):
        case {"project": str(last)} if (repository.root / last).is_dir():
            return last
    return ""


def gate(repository: Repository, project: str, base: str | None) -> list[str]:
    """The command. Bad settings and a bad base are told here, before any test is collected."""
    from pytest_reflexion.analyst import opening  # a fresh verdict needs none of this

    suite = opening.settings_for(opening.find_change(repository, base, project)).in_force.suite
    command = [sys.executable, "-m", "pytest", "--reflexion", *shlex.split(suite)]
    repository.state.withdraw_verdict()  # pytest may stop before it loads us
    return command + [f"--reflexion-base={base}"] * bool(base)
