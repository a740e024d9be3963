"""`reflexion verify`: is this very tree complete?"""

import argparse
import subprocess
from pathlib import Path

from pytest_reflexion import launch, process, waivers
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import say, show, terminal
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import count
from pytest_reflexion.state import find_root
from pytest_reflexion.verdict import RERUN, LastRun, NoVerdict


def main(options: argparse.Namespace) -> int:
    last = _current(options.base, run=options.run)
    if options.no_new_waivers:
        new = waivers.new(Repository(last.state.root), last.content["base"]["commit"])
        if new:
            say(f"\nRefused: this change adds {count(len(new), 'waiver')}.")
            say("\n".join(map(str, new)))
            return 1
    return 0 if last.complete else 1


def _current(base: str | None, *, run: bool) -> LastRun:
    """The verdict on this very tree. With `run`, pytest is started if there is none."""
    try:
        last = LastRun.load()
        last.require_fresh(base)
        _require_this_project(last)
        if run and not last.was_fair:
            raise NoVerdict("the last run was not a whole one.")
    except NoVerdict as error:
        if not run:
            raise
        _run_pytest(base, error.why)
        last = LastRun.load()
        last.require_fresh(base)
    else:
        show(terminal().summary(last.content))
    return last


def _require_this_project(last: LastRun) -> None:
    """In a monorepo, one member's tests say nothing about another's."""
    judged, here = last.state.root / last.content["project"], Path.cwd().resolve()
    if not (here.is_relative_to(judged) or judged.is_relative_to(here)):
        if project := launch.project_at(Repository(last.state.root), here):
            raise NoVerdict(
                f"the evidence is of {last.content['project']}/, not {project}/. {RERUN}"
            )


def _run_pytest(base: str | None, why: str) -> None:
    repository = Repository(find_root(Path.cwd()))
    project = launch.project_for(repository, Path.cwd())
    command = launch.gate(repository, project, base)
    say(f"reflexion: {why}. Running pytest.")
    # Not `process.run`: the user's terminal is pytest's.
    done = subprocess.run(
        command, cwd=repository.root / project, env=process.variables(), check=False
    )
    if not repository.state.bundle.exists():
        raise UserError(
            f"pytest exited with {done.returncode} and left no verdict. Mend what it says above; "
            "if it says nothing, look for a test that ends the process."
        )
