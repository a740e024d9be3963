"""`reflexion merge`: one verdict for a suite that ran in parts."""

import argparse
from pathlib import Path

from pytest_reflexion import process, workspace
from pytest_reflexion.analyst import opening, shards
from pytest_reflexion.analyst.assessment import Assessment
from pytest_reflexion.analyst.checks import Checks
from pytest_reflexion.analyst.messages import Ending, Request
from pytest_reflexion.cli.context import show, style
from pytest_reflexion.errors import UserError
from pytest_reflexion.observe.invocation import Invocation
from pytest_reflexion.state import State, find_root


def main(options: argparse.Namespace) -> int:
    root = find_root(Path.cwd())
    State(root).prepare()
    State(root).withdraw_verdict()
    given = {file: shards.read(file) for file in options.files}
    project = next(iter(given.values())).project
    if not (root / project).is_dir():
        raise UserError(f"the parts test {project}/, which is not here. Merge in their checkout.")
    with workspace.temporary() as folder:
        request = Request(
            root=root,
            project=project,
            start=root / project,
            folder=folder,
            command=["reflexion", "merge", *map(str, options.files)],
            invocation=Invocation([], []),
            base=options.base,
            gating=True,
            memory_only=False,
        )
        try:
            begun = opening.begin(request)
            assessment = Assessment(request, begun, Checks(begun, request))
            assessment.prepare()
            run, parts = shards.unite(given, begun.change, options.parts)
            conclusion = assessment.conclude(Ending(run, *style()), parts)
        except BaseException:
            process.stop_all()  # the checkers run in threads, which an interrupt does not reach
            raise
    show(conclusion.summary)
    return 0 if conclusion.complete else 1
