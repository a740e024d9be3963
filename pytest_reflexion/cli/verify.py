"""`reflexion verify`: is this very tree complete?"""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from pytest_reflexion.change import configs, tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import RERUN, LastRun, NoVerdict, say, show, terminal
from pytest_reflexion.errors import UserError
from pytest_reflexion.state import State, find_root

# These say that the run was not a fair one, rather than that the change is wanting.
_WORTH_A_RERUN = {"partial-run", "run-aborted", "tree-changed", "base-unreachable", "wrong-copy"}


def main(options: argparse.Namespace) -> int:
    try:
        last = LastRun.load()
        last.require_fresh(options.base)
        _require_this_project(last)
        if options.run and any(flag.blocks and flag.rule in _WORTH_A_RERUN for flag in last.flags):
            raise NoVerdict("the last run was not a whole one.")
    except NoVerdict as error:
        if not options.run:
            raise
        _run_pytest(options.base, why=str(error).partition(". ")[0].rstrip("."))
        last = LastRun.load()
        last.require_fresh(options.base)
    else:
        show(terminal().summary(last.content))
    return 0 if last.complete else 1


def project_here(repository: Repository) -> str:
    """The folder that pytest would take for its root, if it were started here."""
    here = "/".join(Path.cwd().resolve().relative_to(repository.root).parts)
    now = tree.working(repository)
    if (config := configs.nearest(now, "pytest", here)).path:
        return config.folder
    projects = (f for f in tree.folders(here) if f"{f}/pyproject.toml" in now)
    return next(projects, "")


def _require_this_project(last: LastRun) -> None:
    """In a monorepo, one member's tests say nothing about another's."""
    judged, here = last.state.root / last.content["project"], Path.cwd().resolve()
    if not (here.is_relative_to(judged) or judged.is_relative_to(here)):
        if project := project_here(Repository(last.state.root)):
            raise NoVerdict(
                f"the evidence is of {last.content['project']}/, not {project}/. {RERUN}"
            )


def _last_project(state: State) -> str:
    match state.recall("evidence"):
        case {"project": str(project)} if (state.root / project).is_dir():
            return project
    return ""


def _run_pytest(base: str | None, why: str) -> None:
    from pytest_reflexion.analyst import opening  # a fresh verdict needs none of this

    repository = Repository(find_root(Path.cwd()))
    project = project_here(repository) or _last_project(repository.state)
    # Bad settings and a bad base are told here, once, before any test is collected.
    suite = opening.settings_for(opening.find_change(repository, base, project)).in_force.suite
    say(f"reflexion: {why}. Running pytest.")
    command = [sys.executable, "-m", "pytest", "--reflexion", *shlex.split(suite)]
    command += [f"--reflexion-base={base}"] if base else []
    # The user's terminal is pytest's, and git's variables from a hook must not reach the tests.
    env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    repository.state.withdraw_verdict()  # pytest may stop before it loads us
    done = subprocess.run(command, cwd=repository.root / project, env=env, check=False)
    if not repository.state.bundle.exists():
        raise UserError(
            f"pytest exited with {done.returncode} and left no verdict. Mend what it says above; "
            "if it says nothing, look for a test that ends the process."
        )
