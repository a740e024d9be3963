"""`reflexion fix`: repair failing tests in a scratch tree, and print the patch."""

import argparse
import asyncio
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_reflexion import assignment, process, workspace
from pytest_reflexion.analyst import opening
from pytest_reflexion.change import tree
from pytest_reflexion.change.change import Change
from pytest_reflexion.cli import models
from pytest_reflexion.cli.context import answer, style
from pytest_reflexion.cli.here import change_here, inside, redirections
from pytest_reflexion.cli.memory import opened
from pytest_reflexion.cli.models import tell
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import count, some
from pytest_reflexion.memory import patch as placing
from pytest_reflexion.redact import redact
from pytest_reflexion.repair import endpoint, patches, prompts
from pytest_reflexion.repair.campaign import Campaign, Outcome
from pytest_reflexion.repair.job import Loop, Tiers
from pytest_reflexion.repair.spending import Account
from pytest_reflexion.repair.survey import Order, Survey
from pytest_reflexion.repair.workbench import Workbench
from pytest_reflexion.report.terminal import Terminal
from pytest_reflexion.report.view import plain
from pytest_reflexion.state import FOLDER, find_root, write_atomically

LARGEST_TASK_FILE = 4 * 2**20
_PATCH_FILE = "fix.patch"


def main(options: argparse.Namespace) -> int:
    where = endpoint.take(options.base_url, options.api_key_env)
    actor = options.model or options.reflect_model
    tiers = Tiers(actor, options.reflect_model or actor, options.attempts, options.context)
    account = models.account_for(options, tiers.actor, tiers.reflector)
    client = models.client_for(options, where, account) if actor and not options.dry_run else None
    change = change_here()
    change.base.require_here()
    orders, settings = _orders(options, change), opening.settings_for(change).in_force
    with workspace.temporary() as folder, opened() as (store, _):
        bench = Workbench(change, settings, folder, where.withheld, options.test_timeout)
        tell("Running the tests in a scratch tree...")
        survey = Survey(bench, store, orders, tell)
        survey.try_known_fixes()
        campaign = Campaign(bench, survey, store)
        campaign.jobs = survey.jobs() if client or options.dry_run else []
        if options.dry_run:
            asked = [
                prompts.to_actor(job.situation(change, tiers.context)) for job in campaign.jobs
            ]
            said = [
                f"To {actor or 'the model'} at {where.host}:\n\n{prompts.as_text(m)}" for m in asked
            ]
            return answer(options, asked, "\n\n".join(said) or "Nothing would be sent.")

        async def conduct() -> Outcome:
            try:
                with _progress(len(campaign.jobs)) as (note, advance):
                    loop = Loop(change, client, tiers, note) if client else None
                    return await campaign.run(loop, options.jobs, advance)
            except asyncio.CancelledError:
                process.stop_children()  # a thread may be waiting for the tests
                raise
            finally:
                if client:
                    await client.close()

        try:
            outcome, interrupted = asyncio.run(conduct()), False
        except KeyboardInterrupt:
            outcome, interrupted = (
                Outcome(campaign.best_patch(), campaign.jobs, endings=["Interrupted."]),
                True,
            )
    if not (client or survey.trial.is_solved):
        left = some(list(dict.fromkeys(failure.name for failure in survey.trial.failures)))
        outcome.endings.append(f"No known fix cures {left}. Name a model with --model.")
    status = _deliver(options, change, outcome, account)
    return 130 if interrupted else status


def _orders(options: argparse.Namespace, change: Change) -> list[Order]:
    root, task = change.repository.root, assignment.current(change.repository.state)
    if not options.tasks:
        return [
            Order(
                options.task or (task.text if task else ""),
                [inside(t, root) for t in options.tests],
            )
        ]
    if options.tests or options.task:
        raise UserError("--tasks names its own tasks and tests. Give it alone.")
    if options.tasks.stat().st_size > LARGEST_TASK_FILE:
        raise UserError(f"{options.tasks} is larger than 4 MiB. Split it.")
    orders = []
    for number, line in enumerate(options.tasks.read_bytes().splitlines(), 1):
        if line.strip():
            text, tests = _order(line, f"{options.tasks}:{number}")
            orders.append(Order(text, [inside(test, root) for test in tests]))
    if not orders:
        raise UserError(f"{options.tasks} holds no task.")
    return orders


def _order(line: bytes, place: str) -> tuple[str, list[str]]:
    try:
        match json.loads(line):
            case {"task": str(text), "tests": str(test)}:
                return text, [test]
            case {"task": str(text), "tests": [_, *_] as tests} if all(
                isinstance(t, str) for t in tests
            ):
                return text, tests
    except (ValueError, RecursionError):
        pass
    raise UserError(f'{place} is not a line such as {{"task": "...", "tests": ["..."]}}, in UTF-8.')


@contextmanager
def _progress(jobs: int) -> Iterator[tuple[Callable[[str], None], Callable[[], object]]]:
    """A way to say something, and a way to count a job as ended."""
    if not jobs:
        yield tell, lambda: None
        return
    from tqdm import tqdm

    with tqdm(total=jobs, unit="job", disable=None, leave=False) as bar:
        yield (lambda text: bar.write(plain(redact(text)), sys.stderr)), bar.update


def _deliver(
    options: argparse.Namespace, change: Change, outcome: Outcome, account: Account
) -> int:
    state, diff = change.repository.state, patches.unified(change.after, outcome.patch)
    now = tree.working(change.repository)
    differing = now.differences(change.after)
    if moved := sorted(differing - redirections(now)):
        outcome.endings.append(f"{some(moved)} changed meanwhile, so no verdict holds.")
    complete = outcome.complete and not moved
    if diff:
        diff = b"# INCOMPLETE: the gate has not accepted this patch.\n" * (not complete) + diff
        write_atomically(state.folder / _PATCH_FILE, diff)
    else:
        (state.folder / _PATCH_FILE).unlink(missing_ok=True)
    if applied := bool(options.apply and complete and diff):
        placing.write(state.root, dict(outcome.patch))
    text = diff.decode(errors="replace")
    shown = "\r\n".join(map(plain, redact(text).split("\r\n")))
    if options.json:
        jobs = [
            {
                "name": j.name,
                "attempts": len(j.episodes),
                "solved": j.best.is_solved,
                "ending": j.ending,
            }
            for j in outcome.jobs
        ]
        result = {"complete": complete, "applied": applied, "patch": redact(text), "jobs": jobs}
        answer(options, result | {"endings": outcome.endings, "models": account.report()}, "")
    else:
        sys.stdout.buffer.write(diff if shown == text else shown.encode(errors="replace"))
        sys.stdout.flush()
    tell("\n".join(_summary(outcome, account)))
    tell(_last_word(complete, applied, bool(diff), exact=shown == text))
    return 0 if complete else 1


def _summary(outcome: Outcome, account: Account) -> Iterator[str]:
    yield ""
    if outcome.judged:
        yield Terminal(style()[0], colour=False).summary(outcome.judged.content | {"notes": []})
    if outcome.jobs:
        solved = sum(job.best.is_solved for job in outcome.jobs)
        attempts = count(sum(len(job.episodes) for job in outcome.jobs), "attempt")
        yield f"{solved} of {count(len(outcome.jobs), 'job')} passed their tests, in {attempts}."
    yield from outcome.endings
    yield from (
        f"Remembered. If it is wrong: reflexion memory forget {fix.id}" for fix in outcome.learned
    )
    yield models.costs(account)


def _last_word(complete: bool, applied: bool, has_patch: bool, exact: bool) -> str:
    if not has_patch:
        return "Complete, with nothing to fix." if complete else "Incomplete, with no patch."
    if applied:
        return "Complete, and applied."
    masked = "" if exact else " Parts of it are masked above."
    state = "Complete" if complete else "Incomplete"
    root = os.path.relpath(find_root(Path.cwd()))
    git = "git" if root == "." else f"git -C {root}"
    return (
        f"{state}. Your files are untouched.{masked} To apply: {git} apply {FOLDER}/{_PATCH_FILE}"
    )
