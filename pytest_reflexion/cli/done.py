"""`reflexion done`: answer for the task from the evidence, and close it if that holds."""

import argparse
from dataclasses import asdict
from pathlib import Path

from pytest_reflexion import assignment, history, launch
from pytest_reflexion.analyst import opening
from pytest_reflexion.change import tree
from pytest_reflexion.cli.context import answer
from pytest_reflexion.cli.here import change_here, require_task
from pytest_reflexion.cli.verify import run_pytest
from pytest_reflexion.errors import UserError
from pytest_reflexion.task.selfcheck import SelfCheck
from pytest_reflexion.task.status import Status


def main(options: argparse.Namespace) -> int:
    change = change_here()
    repository, state, now = change.repository, change.repository.state, change.after
    task = require_task(change)
    if options.abandon:
        history.add(state, history.Abandoned(task=task.id))
        task.abandoned = True
        assignment.save(state, task)
        return answer(options, {"abandoned": task.text}, f"Abandoned: {task.text}")
    status = Status.of(repository, now)
    try:
        for project in launch.projects(repository, Path.cwd()) if status.may_have_changed else ():
            why = status.missing or "the last run was not a green one"
            run_pytest(repository, project, None, why, aside=True)
            if (status := Status.of(repository, now := tree.working(repository))).last:
                break
    except UserError as error:
        status = Status(state, None, str(error))
    check = SelfCheck(task, status, opening.settings_for(change).in_force.min_coverage)
    judged = status.last.content["tree"]["hash"] if status.last else now.hash()
    event = history.SelfChecked(
        task=task.id, tree=judged[:12], complete=check.complete, evidence=bool(status.last)
    )
    history.add(state, event)
    if check.complete:
        task.closed_on = now.hash()
        assignment.save(state, task)
    value = {
        "complete": check.complete,
        "task": asdict(task),
        "answers": [asdict(each) | {"holds": each.holds} for each in check.answers],
        "report": check.report(),
    }
    return answer(options, value, check.report(), 0 if check.complete else 1)
