"""`reflexion baseline`: measure the base's total coverage, in a scratch tree."""

import argparse
from pathlib import Path

from pytest_reflexion import workspace
from pytest_reflexion.analyst import measuring, opening
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import say
from pytest_reflexion.collect.coverage import Analysis
from pytest_reflexion.errors import UserError
from pytest_reflexion.launch import project_at
from pytest_reflexion.observation import Observation
from pytest_reflexion.observe.invocation import Invocation
from pytest_reflexion.replay.runner import NoReplay, Runner
from pytest_reflexion.state import find_root


def main(options: argparse.Namespace) -> int:
    repository = Repository(find_root(Path.cwd()))
    change = opening.find_change(repository, options.base, project_at(repository, Path.cwd()))
    base = change.base
    base.require_here()
    if not base.commit:
        raise UserError(f"there is {base.name}, so there is no base to measure. Commit first.")
    say(f"Running the tests of {base.name} at {base.commit[:7]} in a scratch tree...")
    suite = opening.settings_for(change).in_force.suite
    analysis = Analysis(change)
    with workspace.temporary() as folder:
        nothing = Invocation([], [])
        runner = Runner(change, Observation(), nothing, Path.cwd(), folder, suite)
        try:
            total = measuring.baseline(analysis, change, runner)
        except NoReplay as error:
            raise UserError(
                f"the base could not be measured: {error}. Check that its tests can run here."
            ) from error
    if analysis.baseline(change.before.hash()) != total:
        raise UserError(
            f"coverage on the base is {total:.1f}%, but that could not be saved in "
            f"{repository.state.folder}. Allow it, or free some space."
        )
    say(f"Coverage on the base is {total:.1f}%. Runs against it now show the change from that.")
    return 0
