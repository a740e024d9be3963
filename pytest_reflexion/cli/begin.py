"""`reflexion begin` and `reflexion amend`: record a task, and say how well it is understood."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from pytest_reflexion import assignment, history
from pytest_reflexion.analyst import opening
from pytest_reflexion.assignment import Task
from pytest_reflexion.cli.context import answer
from pytest_reflexion.cli.here import change_here, inside, require_task, resolver_here
from pytest_reflexion.cli.memory import opened
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.report import tokens
from pytest_reflexion.task import amending, confidence, lookalikes
from pytest_reflexion.task.amending import Amendment
from pytest_reflexion.task.confidence import CHECKS, Confidence

LONGEST_TEXT = 20_000
_MOST_REMEMBERED = 5
_ADVICE = {
    "go": "Go. When it is finished: reflexion done",
    "options": "Lay out the options for the user before you edit. Still open:",
    "stop": "Stop, and ask:",
}


def begin(options: argparse.Namespace) -> int:
    return _record(options, options.text)


def amend(options: argparse.Namespace) -> int:
    return _record(options, None)


def _record(options: argparse.Namespace, text: str | None) -> int:
    change = change_here()
    resolver = resolver_here(change)
    state = change.repository.state
    state.prepare()
    with state.turn("task", 30):  # several agents may assess at once
        previous = assignment.current(state)
        task = require_task(change) if text is None else amending.open_task(_text(text), change)
        amending.amend(task, _amendment(options, state.root))
        similar = lookalikes.search(task.text, change)
        result = confidence.assess(task, resolver, similar)
        task.scores = [*task.scores[:1], result.score]
        task.budget = opening.settings_for(change).in_force.budget(task.complexity)
        assignment.save(state, task)
        if previous and previous.id != task.id:
            history.add(state, history.Abandoned(task=previous.id))
        about = {name: getattr(task, name) for name in ("type", "complexity", "workflow", "budget")}
        history.add(
            state, history.Assessed(task=task.id, score=result.score, tier=result.tier, **about)
        )
    said = " ".join([task.text, *(a for each in task.answers.values() for a in each.values())])
    files = [*task.files, *resolver.resolve(said).files, *(each.path for each in similar)]
    remembered = list(dict.fromkeys(_remembered(list(dict.fromkeys(files)))))[:_MOST_REMEMBERED]
    value = {
        **asdict(result),
        "task": asdict(task),
        "similar": [each._asdict() for each in similar],
        "memory": remembered,
    }
    return answer(
        options, value, _show(task, result, remembered), confidence.EXIT_CODES[result.tier]
    )


def _amendment(options: argparse.Namespace, root: Path) -> Amendment:
    def pairs(given: list[list[str]]) -> list[tuple[str, str]]:
        return [(name, _text(said)) for name, said in given]

    answers = {name: getattr(options, name.replace("-", "_")) for name in CHECKS}
    return Amendment(
        type=options.type,
        complexity=options.complexity,
        workflow=options.workflow and _text(options.workflow),
        assessor=options.by and _text(options.by),
        answers={name: _text(said) for name, said in answers.items() if said is not None},
        requirements=[*map(_text, options.require)],
        assumptions=[*map(_text, options.assume)],
        questions=[*map(_text, options.question)],
        replies=pairs(options.answer),
        checks=pairs(options.check),
        tests=[(name, inside(test, root)) for name, test in pairs(options.test)],
        changed=[(name, inside(path, root)) for name, path in pairs(options.changed)],
        dropped=pairs(options.drop),
        files=[inside(_text(path), root) for path in options.file],
        integration_tests=[inside(_text(test), root) for test in options.integration],
    )


def _text(given: str) -> str:
    if len(given) > LONGEST_TEXT or not any(map(str.isalnum, given)):
        raise UserError(
            f"each text must have a word in it, and {LONGEST_TEXT:,} characters at most."
        )
    return redact(given.strip())


def _remembered(files: list[str]) -> Iterator[str]:
    with suppress(UserError), opened() as (store, _):
        for path in files[:20]:
            for fix in store.fixes_in(path):
                for entry in store.entries_cured_by(fix.id)[:1]:
                    lesson = "".join(f" {note}" for note in entry.notes()[-1:])
                    yield f"{path}: reflexion memory show {fix.id} cured {entry.headline}{lesson}"
            for entry in store.entries_at(path):
                if entry.notes() and not store.links(entry.signature):
                    yield f"{path}: {entry.headline} {entry.notes()[0]}"


def _show(task: Task, result: Confidence, remembered: list[str]) -> str:
    """What is of least use is cut first, where it is all over the task's budget."""
    guessed = [name for name in ("complexity", "type") if name not in task.chosen]
    remark = f" ({guessed[0]} inferred)" if len(guessed) == 1 else " (inferred)" * bool(guessed)
    kind = f"{task.complexity} {task.type}{remark}"
    head = [f"reflexion: {result.tier.upper()}, confidence {result.score}; {kind}"]
    if len(result.scores) > 1:
        scores = ", ".join(f"{name or 'unnamed'} {score}" for name, score in result.scores.items())
        head.append(f"The lowest decides: {scores}")
    points = [
        f"  {p.earned:>2}/{p.weight} {CHECKS[p.check].claim}: {p.reason}" for p in result.points
    ]
    advice = [_ADVICE[result.tier], *(f"  {question}" for question in result.ask)]
    advice += ["Add what you learn with `reflexion amend`."] * (result.tier != "go")
    items = [f"{item.id}: {item.text}" for item in task.requirements]
    items += [
        f"{i.id}: {i.text} ({'checked' if i.answer else 'to check'})" for i in task.assumptions
    ]
    items += task.concessions
    memory = [f"Remembered in {line}" for line in remembered]
    blocks = tokens.fit(
        [head, advice, points, items, memory], task.budget, "reflexion amend --json"
    )
    head, advice, points, items, memory, *rest = blocks
    return "\n\n".join("\n".join(b) for b in (head + points, items, memory, advice, *rest) if b)
