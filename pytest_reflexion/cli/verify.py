"""`reflexion verify`: is this very tree complete?"""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from pytest_reflexion import environment, launch, process, waivers, workspace
from pytest_reflexion.change import members, tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import say, show, terminal
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import count
from pytest_reflexion.state import find_root
from pytest_reflexion.verdict import RERUN, LastRun, NoVerdict


def main(options: argparse.Namespace) -> int:
    last = _current(options.base, run=options.run)
    if options.no_new_waivers:
        new = waivers.new(Repository(last.state.root), last.base)
        if new:
            say(f"\nRefused: this change adds {count(len(new), 'waiver')}.")
            say("\n".join(map(str, new)))
            return 1
    return 0 if last.complete else 1


def _current(base: str | None, *, run: bool) -> LastRun:
    """The verdict on this very tree. With `run`, pytest is started for each project without one."""
    repository = Repository(find_root(Path.cwd()))
    ran: set[str] = set()
    while True:
        try:
            last = _fresh(repository, base)
            if run and not (ran or last.complete):
                _require_standing(last, repository, base)
        except NoVerdict as error:
            if not run or (project := launch.project_for(repository, Path.cwd(), base)) in ran:
                raise
            ran.add(project)
            whole = launch.project_at(repository, Path.cwd()) == members.TOP
            run_pytest(repository, project, base, error.why, whole=whole)
        else:
            if last.has_others_waivers or not ran:
                show(terminal().summary(last.content))
            return last


def _require_standing(blocked: LastRun, repository: Repository, base: str | None) -> None:
    """A new run of the very same tree may end otherwise."""
    if not blocked.was_fair:
        raise NoVerdict("the last run was not a whole one.")
    rules = {flag.rule for flag in blocked.flags if flag.blocks and not flag.waivable}
    if rules and repository.state.recall("surroundings") != {"stamp": environment.stamp()}:
        raise NoVerdict("variables or packages changed after the last run.")
    if "collection-error" in rules and blocked.content["project"] == members.TOP:
        if launch.project_for(repository, Path.cwd(), base) != members.TOP:
            raise NoVerdict("the members' tests cannot be collected together.")


def _fresh(repository: Repository, base: str | None) -> LastRun:
    last, now = LastRun.load(repository.root), tree.working(repository)
    last.require_fresh(base, now)
    judged = last.content["project"]
    here = "/".join(Path.cwd().resolve().relative_to(repository.root).parts)
    if not (judged and judged in tree.folders(here)):
        is_aside = judged and here not in tree.folders(judged)
        if is_aside and (project := members.project_of(now, here)):
            raise NoVerdict(f"the evidence is of {judged}/, not {project}/. {RERUN}")
        last.require_every_member(now)
    return last


def run_pytest(
    repository: Repository,
    project: str,
    base: str | None,
    why: str,
    *,
    whole: bool = True,
    aside: bool = False,
) -> None:
    """`aside` keeps it short, and off stdout."""
    command = launch.gate(repository, project, base, whole=whole) + ["--reflexion-compact"] * aside
    output = sys.stderr if aside else sys.stdout
    with redirect_stdout(output):
        say(f"reflexion: {why}. Running pytest.")
    with workspace.temporary():  # so that pytest ends with us
        status = process.attached(command, repository.root / project, output)
    if not repository.state.bundle.exists():
        raise UserError(
            f"pytest exited with {status} and left no verdict. Mend what it says above; "
            "if it says nothing, look for a test that ends the process."
        )
