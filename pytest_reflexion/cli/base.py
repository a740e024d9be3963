"""`reflexion base`: name the base, and fetch it where a CI job's clone lacks it."""

import argparse
import shlex
from pathlib import Path

from pytest_reflexion import launch, process, progress
from pytest_reflexion.change import base, tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import say
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.state import find_root


def main(options: argparse.Namespace) -> int:
    repository = Repository(find_root(Path.cwd()))
    project, now = launch.project_at(repository, Path.cwd()), tree.working(repository)
    tried = set()
    # One fetch can reveal the need for another: the default branch names the base branches.
    while (found := base.find(repository, options.base, project, now)).fetch:
        if not options.fetch or found.fetch in tried:
            found.require_here()
        tried.add(found.fetch)
        say(found.fetch)
        for command in map(shlex.split, found.fetch.split(" && ")):
            with progress.step("fetching"):
                result = process.run(command, repository.root, env={"GIT_TERMINAL_PROMPT": "0"})
            if result.status != 0:
                raise UserError(f"the base could not be fetched: {redact(result.last_words())}")
    say(f"{found.name} at {found.commit}" if found.commit else f"None, as there is {found.name}.")
    return 0
