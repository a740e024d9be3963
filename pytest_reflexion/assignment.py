"""The task that `reflexion begin` recorded: what was asked for, and what is known so far."""

import json
import time
import uuid
from dataclasses import asdict, dataclass, field

from pytest_reflexion.errors import UserError
from pytest_reflexion.state import FOLDER, TASK_FILE, State, digest, write_atomically

COMPLEXITIES = ("simple", "medium", "complex")


@dataclass
class Item:
    """A requirement, an assumption or a question."""

    id: str
    text: str
    answer: str = ""  # of a question; for an assumption, how it was checked
    tests: list[str] = field(default_factory=list)  # these two claim a requirement
    files: list[str] = field(default_factory=list)


@dataclass
class Pin:
    """A base that is held from some moment on, with how things stood then."""

    base: str | None
    found: str | None  # the base that would have been used without it
    head: str | None


@dataclass
class Task:
    text: str
    type: str
    complexity: str
    pin: Pin
    tree: str  # its hash when the task began
    under_way: bool  # tracked files then had edits that no complete verdict had seen
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    began: float = field(default_factory=time.time)
    budget: int = 0
    workflow: str | None = None
    chosen: list[str] = field(default_factory=list)  # the fields that were given, not inferred
    requirements: list[Item] = field(default_factory=list)
    assumptions: list[Item] = field(default_factory=list)
    questions: list[Item] = field(default_factory=list)
    last_numbers: dict[str, int] = field(default_factory=dict)  # so that no id is used twice
    files: list[str] = field(default_factory=list)
    integration_tests: list[str] = field(default_factory=list)
    answers: dict[str, dict[str, str]] = field(default_factory=dict)  # by assessor and check
    scores: list[int] = field(default_factory=list)
    concessions: list[str] = field(default_factory=list)  # what was dropped or lowered on the way
    # What the change held already when the task began is no evidence for it.
    earlier_files: dict[str, str] = field(default_factory=dict)  # blobs
    earlier_units: list[str] = field(default_factory=list)
    abandoned: bool = False  # it is kept, so that the next task cannot shed its base
    closed_on: str | None = None  # the tree's hash

    @property
    def terms(self) -> str:
        """Changes whenever evidence that was gathered for the task no longer answers it."""
        checked = [(item.id, bool(item.answer)) for item in self.assumptions]
        asked = (self.needs_reproduction, self.type, self.complexity == "complex")
        return digest([*map(asdict, self.requirements)], checked, self.integration_tests, asked)[
            :16
        ]

    @property
    def is_open(self) -> bool:
        return not (self.closed_on or self.abandoned)

    @property
    def needs_reproduction(self) -> bool:
        return self.type == "bugfix" and self.complexity != "simple"

    @property
    def open_questions(self) -> list[Item]:
        return [question for question in self.questions if not question.answer]


def latest(state: State) -> Task | None:
    """Open or closed. Damage is an error, since a task that vanished would block nothing."""
    try:
        fields = json.loads((state.folder / TASK_FILE).read_bytes())
        for name in ("requirements", "assumptions", "questions"):
            fields[name] = [Item(**item) for item in fields[name]]
        return Task(**fields | {"pin": Pin(**fields["pin"])})
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(
            f"{FOLDER}/{TASK_FILE} is damaged. Delete it, and run `reflexion begin` again."
        ) from error


def current(state: State) -> Task | None:
    task = latest(state)
    return task if task and task.is_open else None


def save(state: State, task: Task) -> None:
    state.prepare()
    write_atomically(state.folder / TASK_FILE, json.dumps(asdict(task), indent=1) + "\n")
