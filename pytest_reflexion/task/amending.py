"""Open a task, and change it as answers come in."""

import re
from dataclasses import dataclass, field

from pytest_reflexion import assignment
from pytest_reflexion.assignment import COMPLEXITIES, Item, Pin, Task
from pytest_reflexion.change import base, ledger, tree
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.diff import changed_files
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import some
from pytest_reflexion.task import kinds

Pairs = list[tuple[str, str]]  # an item's id, with what is said of it


@dataclass
class Amendment:
    type: str | None = None
    complexity: str | None = None
    workflow: str | None = None
    assessor: str | None = None
    answers: dict[str, str] = field(default_factory=dict)  # to the confidence checks
    requirements: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    replies: Pairs = field(default_factory=list)
    checks: Pairs = field(default_factory=list)
    tests: Pairs = field(default_factory=list)
    changed: Pairs = field(default_factory=list)
    dropped: Pairs = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    integration_tests: list[str] = field(default_factory=list)


def open_task(text: str, change: Change) -> Task:
    """The open task of that text, which another agent may be assessing too, or a new one."""
    previous = assignment.latest(change.repository.state)
    if previous and previous.is_open and previous.text == text:
        return previous
    task = _new_task(text, change, previous)
    task.last_numbers["R"] = _highest_marker(change, previous)
    if previous and not previous.closed_on:
        unmet = some([item.text for item in previous.requirements + previous.open_questions])
        task.concessions = previous.concessions[-5:]
        task.concessions.append(
            f"It replaced the unfinished task: {previous.text}" + f" ({unmet})" * bool(unmet)
        )
    return task


def amend(task: Task, amendment: Amendment) -> None:
    _add(task, "R", task.requirements, amendment.requirements)
    _add(task, "A", task.assumptions, amendment.assumptions)
    _add(task, "Q", task.questions, amendment.questions)
    for name, reply in amendment.replies:
        _find(name, task.questions, "question").answer = reply
    for name, how in amendment.checks:
        _find(name, task.assumptions, "assumption").answer = how
    for name, test in amendment.tests:
        _extend(_find(name, task.requirements, "requirement").tests, [test])
    for name, path in amendment.changed:
        _extend(_find(name, task.requirements, "requirement").files, [path])
    for name, reason in amendment.dropped:
        lists = (task.requirements, task.assumptions, task.questions)
        item = _find(name, [item for items in lists for item in items], "item")
        next(items for items in lists if item in items).remove(item)
        task.concessions.append(f"{item.id} ({item.text}) was dropped: {reason}")
    _extend(task.files, amendment.files)
    _extend(task.integration_tests, amendment.integration_tests)
    if amendment.answers or amendment.assessor:
        task.answers.setdefault(amendment.assessor or "", {}).update(amendment.answers)
    task.workflow = amendment.workflow or task.workflow
    _classify(task, amendment)


def _classify(task: Task, amendment: Amendment) -> None:
    """Either may lighten what `done` asks, so a later change shows in the report."""
    old_type, old_rank = task.type, COMPLEXITIES.index(task.complexity)
    _extend(task.chosen, [name for name in ("type", "complexity") if getattr(amendment, name)])
    task.type = amendment.type or task.type
    if amendment.complexity or "complexity" not in task.chosen:
        task.complexity = amendment.complexity or kinds.complexity_of(task)
    if task.scores and task.type != old_type:
        task.concessions.append(f"Its type was changed from {old_type}")
    if task.scores and COMPLEXITIES.index(task.complexity) < old_rank:
        task.concessions.append(f"Its complexity was lowered from {COMPLEXITIES[old_rank]}")


def _new_task(text: str, change: Change, previous: Task | None) -> Task:
    repository, now = change.repository, change.after
    head = repository.commit("HEAD") if repository.exists else None
    found = base.find(repository, None, change.project, now, pinned=False)
    pinned = None if found.fetch else found.commit
    # Only a commit that was judged complete may move the base, or `begin` would launder.
    if head and ledger.was(repository, "complete", head, now):
        pinned = head
    elif previous and not previous.closed_on and base.pin_holds(repository, previous.pin, found):
        pinned = previous.pin.base
    pin = Pin(pinned, found.commit, head)
    is_edited = now.hash(without=now.untracked) != tree.committed(repository, head).hash()
    under_way = is_edited and not ledger.was(repository, "complete", None, now)
    task = Task(text, kinds.type_of(text), "simple", pin, now.hash(), under_way)
    start = tree.committed(repository, head) if under_way else now
    for file in changed_files(tree.committed(repository, pinned), start) if pinned else ():
        task.earlier_files[file.path] = start.blobs.get(file.path, "")
        task.earlier_units += [file.mark(unit) for unit in file.new_units if file.is_python]
    return task


def _highest_marker(change: Change, previous: Task | None) -> int:
    """Earlier tasks' markers stay in the tests, and must not claim this one's requirements."""
    search = ("grep", "-hoE", r"mark\.requirement\([^)]*", "HEAD", "--", "*.py")
    markers = change.repository.run(*search).text
    numbers = [int(number) for number in re.findall(r"[\"']R(\d{1,9})[\"']", markers)]
    return max([*numbers, previous.last_numbers.get("R", 0) if previous else 0])


def _add(task: Task, letter: str, items: list[Item], texts: list[str]) -> None:
    for text in texts:
        if all(item.text != text for item in items):
            task.last_numbers[letter] = task.last_numbers.get(letter, 0) + 1
            items.append(Item(f"{letter}{task.last_numbers[letter]}", text))


def _find(name: str, items: list[Item], noun: str) -> Item:
    for item in items:
        if name.upper() == item.id or name == item.text:
            return item
    known = f"It has {some([item.id for item in items], 10)}." if items else "It has none."
    raise UserError(f"the task has no {noun} {name!r}. {known}")


def _extend(known: list[str], more: list[str]) -> None:
    known[:] = dict.fromkeys([*known, *more])
