"""All that is said to a model. Secrets are removed here, from every part of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pytest_reflexion.change.tree import Tree
from pytest_reflexion.flags import some
from pytest_reflexion.markup import fenced
from pytest_reflexion.memory.records import Cure, Entry, Fix
from pytest_reflexion.observation import Failure, by_cause
from pytest_reflexion.redact import redact
from pytest_reflexion.repair.workbench import Trial
from pytest_reflexion.report import tokens

Messages = list[dict[str, str]]

EPISODES_SHOWN = 3
_CAUSES_SHOWN = 4

_ACTOR = """\
You repair Python source code, so that its tests pass. Fix the real cause. Do not edit tests or \
settings, and do not special-case a test's input.

Answer with the file's path on a line, and then a python code block with each function that you \
change or add, in full. Leave out docstrings, which are kept, and explain nothing. \
For a small edit you may instead give the path, and then:
<<<<<<< SEARCH
the exact old lines
=======
the new lines
>>>>>>> REPLACE"""
_REFLECTOR = """\
An attempt to make tests pass has failed. In a few sentences, and with no code block, say why. \
Write two lines:
Cause: what is really wrong, and in which file and function.
Next: what to do differently."""
_HISTORIAN = """\
You keep a team's notes on test failures. Say only what the record shows. Write three lines, of \
one sentence each:
Root cause: what was really wrong.
Prevention: what would keep it from coming back.
Lesson: what to remember in general."""


@dataclass
class Episode:
    edit: Cure
    outcome: str
    kept: bool = False
    reflection: str = ""

    def __str__(self) -> str:
        fate = "That edit was kept." if self.kept else "That edit was undone."
        edit = [fenced("\n".join(self.edit.lines(30))), fate] if self.edit else []
        reflection = [f"Reflection: {self.reflection}"] * bool(self.reflection)
        return "\n".join([*edit, f"Result: {self.outcome}", *reflection])


@dataclass(frozen=True)
class Situation:
    task: str
    trial: Trial
    tree: Tree
    sources: Mapping[str, str]
    hints: Sequence[str]
    episodes: Sequence[Episode]


def to_actor(situation: Situation) -> Messages:
    return _messages(_ACTOR, *_sections(situation), "Write the corrected code now.")


def to_reflector(situation: Situation) -> Messages:
    return _messages(_REFLECTOR, *_sections(situation), "Why did the last attempt fail?")


def to_historian(entry: Entry, fixes: list[Fix], budget: int) -> Messages:
    record = [
        f"{entry.test} failed at {entry.place}: {entry.source}",
        entry.message,
        *entry.notes(),
    ]
    record += [line for fix in fixes[:1] for line in ("It was cured by:", *fix.cure.lines(40))]
    room = budget - tokens.estimate(_HISTORIAN)
    return _messages(_HISTORIAN, tokens.clip(redact("\n".join(record)), room))


def outcome(trial: Trial) -> str:
    said = [f"{group[0].name} fails: {group[0].headline}" for group in by_cause(trial.failures)]
    return trial.void or some([*said, *trial.objections], _CAUSES_SHOWN) or "its tests pass"


def as_text(messages: Messages) -> str:
    return "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)


def _sections(situation: Situation) -> Iterator[str]:
    if situation.task:
        yield f"Task: {situation.task}"
    for path, text in situation.sources.items():
        yield f"{path}\n{fenced(text, 'python' * path.endswith('.py'))}"
    for group in by_cause(situation.trial.failures)[:_CAUSES_SHOWN]:
        yield _failure(group, situation.tree)
    if objections := situation.trial.objections:
        yield "The tests pass, but a checker refuses the code:\n" + "\n".join(objections[:10])
    for hint in situation.hints:
        yield f"From earlier runs, as a lead only:\n{fenced(hint)}"
    for number, episode in list(enumerate(situation.episodes, 1))[-EPISODES_SHOWN:]:
        yield f"Attempt {number}:\n{episode}"


def _failure(group: list[Failure], tree: Tree) -> str:
    failure, module = group[0], tree.module(group[0].path)
    # A file that cannot be collected is shown from its start: it says what is wanted.
    code = next(
        (unit.text for unit in module.units if unit.qualname == failure.qualname != ""), module.text
    )
    more = f" and {len(group) - 1} more" * (len(group) > 1)
    frames = [f"{frame.path}:{frame.line}: {frame.source}" for frame in failure.frames[-5:]]
    error = "\n".join([*frames, failure.message[:800]])
    test = fenced(tokens.clip(redact(code), 700))
    return f"{failure.test}{more} fails. The test:\n{test}\nThe error:\n{fenced(error)}"


def _messages(role: str, *sections: str) -> Messages:
    user = redact("\n\n".join(sections))
    return [{"role": "system", "content": role}, {"role": "user", "content": user}]
