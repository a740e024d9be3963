"""`reflexion apply`: show a known fix, and put it in place."""

import argparse

from pytest_reflexion.change import tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import say
from pytest_reflexion.cli.memory import find, opened
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import some
from pytest_reflexion.memory import patch


def main(options: argparse.Namespace) -> int:
    with opened() as (store, root):
        fix, entries = find(store, options.id)
        fix = fix or next((link.fix for link in store.links(entries[0].signature)), None)
    if fix is None:
        raise UserError(
            f"no edit was learned for {entries[0].id}. See `reflexion memory show {entries[0].id}`."
        )
    say("\n".join(fix.cure.lines()) + "\n")
    files = patch.plan(fix.cure, tree.working(Repository(root)))
    steps = [f"Do this yourself: {action}." for action in fix.cure.actions]
    if not files:
        say("\n".join(steps) or "This fix is in place already.")
        return 1 if steps else 0
    if options.dry_run:
        say(f"It fits {some(list(files), 10)}. Nothing was changed.")
        return 0
    patch.write(root, files)
    say("\n".join([f"Applied to {some(list(files), 10)}. Run the tests.", *steps]))
    return 0
