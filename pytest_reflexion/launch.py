"""How a command starts the gate: with the whole suite, in the project that it is meant for."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from pytest_reflexion import IN_TURN, assignment
from pytest_reflexion.change import configs, members, tree
from pytest_reflexion.change.base import find
from pytest_reflexion.change.conventions import Conventions
from pytest_reflexion.change.git import Repository
from pytest_reflexion.change.members import TOP
from pytest_reflexion.errors import UserError
from pytest_reflexion.roster import Roster


def project_at(repository: Repository, folder: Path) -> str:
    """The folder that pytest would take for its root, if it were started in `folder`."""
    here = "/".join(folder.resolve().relative_to(repository.root).parts)
    return members.project_of(tree.working(repository), here)


def project_for(repository: Repository, folder: Path, base: str | None = None) -> str:
    """At the top of a monorepo: a member that is reached and not judged, else the last one."""
    if project := project_at(repository, folder):
        return project
    now = tree.working(repository)
    last = _last_project(now)
    if not members.is_monorepo(now):
        return last
    commit = find(repository, base, TOP, now).commit
    changed = now.differences(tree.committed(repository, commit))
    task = assignment.current(repository.state)
    roster = Roster(now, commit, task.terms if task else None)
    every = members.Members(now, changed)
    if configs.nearest(now, "pytest", TOP).path and last == TOP and TOP not in roster.passed():
        return TOP  # its run may take in the members' tests
    suites = sorted(filter(every.is_proper, every.with_tests))
    return next(iter(roster.pending(changed) or ([last] if last else suites)), TOP)


def _last_project(now: tree.Tree) -> str:
    """Where pytest last ran, if that still has settings or tests."""
    last = now.repository.state.recall("evidence").get("project")
    if not isinstance(last, str):
        return TOP
    inside = (path for path in now.python_files if path.startswith(f"{last}/"))
    is_there = members.project_of(now, last) == last or any(
        map(Conventions().names_a_module, inside)
    )
    return last if is_there else TOP


def projects(repository: Repository, folder: Path, base: str | None = None) -> Iterator[str]:
    """The one for `folder`, and after each run the next that the change reaches, each once."""
    ran: set[str] = set()
    while (project := project_for(repository, repository.root if ran else folder, base)) not in ran:
        ran.add(project)
        yield project


def gate(
    repository: Repository, project: str, base: str | None, *, whole: bool = True
) -> list[str]:
    """The command. Bad settings and a bad base are told here, before any test is collected.

    `whole`: the caller wants a verdict on every member that the change reaches.
    """
    from pytest_reflexion.analyst import opening  # a fresh verdict needs none of this

    if not (repository.root / project).is_dir():
        raise UserError(f"{project}/ is not checked out. Run: git sparse-checkout add {project}")
    change = opening.find_change(repository, base, project)
    suite = opening.settings_for(change).in_force.suite
    command = [sys.executable, "-m", "pytest", "--reflexion", *shlex.split(suite)]
    command += [IN_TURN] * (whole and members.is_monorepo(change.after))
    repository.state.withdraw_verdict()  # pytest may stop before it loads us
    return command + [f"--reflexion-base={base}"] * bool(base)
