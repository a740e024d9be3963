"""May the agent stop? It may when it changed nothing, is really done, or says that it is not."""

import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pytest_reflexion import assignment, launch, process, waivers, workspace
from pytest_reflexion.agents.conversation import Conversation
from pytest_reflexion.agents.dialects import MOST_BLOCKS, Agent, Call, Decision
from pytest_reflexion.assignment import Pin
from pytest_reflexion.change import base, tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import include_env_files, redact
from pytest_reflexion.report.view import plain
from pytest_reflexion.state import digest
from pytest_reflexion.task import claims, reading
from pytest_reflexion.task.status import Status

_MEND = "Fix this, or say that it is not done. Ask the user; do not waive."
_RETRACT = "Say only what the evidence shows."
_PROVE = "Run `pytest --reflexion`, or say that it was not run."
_LAST_TIME = "If you cannot, tell the user what is unfinished."


def decide(agent: Agent, call: Call, folder: Path, now: tree.Tree, deadline: float) -> Decision:
    turn = _Turn(agent, call, folder, now, deadline)
    decision = {"start": turn.start, "message": turn.hear, "stop": turn.stop}[call.event]()
    return Decision(plain(decision.to_agent), plain(decision.to_person))


def pin_here(repository: Repository, now: tree.Tree) -> Pin | None:
    """On a default branch with no remote, finding the base is also what anchors it."""
    with suppress(UserError):
        found = base.find(repository, None, "", now, pinned=False)
        if not (found.fetch or found.accepted):
            return Pin(found.commit, found.commit, repository.commit("HEAD"))
    return None


class _Turn:
    def __init__(
        self, agent: Agent, call: Call, folder: Path, now: tree.Tree, deadline: float
    ) -> None:
        self._call, self._folder, self._deadline = call, folder, deadline
        self._now, self._repository = now, now.repository
        self._state = self._repository.state
        self._talk = Conversation.load(self._state, agent.name, call.session)
        include_env_files(self._repository.root)

    def start(self) -> Decision:
        if self._talk.tree is None:  # the event recurs in mid-task, and must launder nothing
            self._talk.tree = self._now.hash()
            self._talk.pin = pin_here(self._repository, self._now)
            self._talk.save(self._state)
        return Decision()

    def hear(self) -> Decision:
        self._talk.message = redact((self._call.message or "")[-reading.LONGEST :])
        self._talk.save(self._state)
        return Decision()

    def stop(self) -> Decision:
        talk = self._talk
        message, talk.message = self._call.message or talk.message or "", None
        talk.note_stop(self._call.continued)
        said, edited = reading.Reading(message[-reading.LONGEST :]), self._was_edited()
        at_work = edited or talk.unfinished
        status = self._status()
        if edited and status.may_have_changed and not (status.last and said.is_open):
            status = self._run_gate()
        red_flags = claims.check(said, status.facts, edited=at_work)
        talk.unfinished = at_work and not status.complete
        refused = bool(red_flags) or (edited and talk.unfinished and not said.is_open)
        if edited or refused:
            status.note_claim(self._now, len(red_flags) if message else None, refused)
        news = self._new_waivers()
        if not refused:
            return self._let_through([status.brief() if talk.unfinished else "", *news])
        if talk.blocks >= MOST_BLOCKS:
            talk.let_go = True
            opening = f"The agent was sent back {MOST_BLOCKS} times, and this still stands."
            return self._let_through([opening, status.brief(red_flags), *news])
        talk.blocks += 1
        if not talk.save(self._state) and self._call.continued:
            return Decision(to_person=status.brief(red_flags))  # uncounted, it could loop
        is_wanting = talk.unfinished or status.facts.blocking
        step = _MEND if is_wanting else _RETRACT if status.last else _PROVE
        step += f" {_LAST_TIME}" * (talk.blocks == MOST_BLOCKS)
        return Decision(status.brief(red_flags, step), "\n".join(news))

    def _let_through(self, news: list[str]) -> Decision:
        talk = self._talk
        is_first = talk.tree is None
        talk.tree, talk.blocks = self._now.hash(), talk.blocks if talk.let_go else 0
        if not talk.unfinished and (self._given or is_first):
            talk.pin = pin_here(self._repository, self._now)
        talk.save(self._state)
        return Decision(to_person="\n".join(filter(None, news)))

    def _was_edited(self) -> bool:
        """With no record of the start, all that differs from the base may be the agent's work."""
        now = self._now.hash()
        if self._talk.tree or not self._now.python_files:
            return bool(self._talk.tree and now != self._talk.tree)
        if now == self._state.recall("installed").get("tree"):
            return False
        found = self._base
        return bool(found.fetch) or now != tree.committed(self._repository, found.commit).hash()

    @cached_property
    def _base(self) -> base.Base:
        return base.find(self._repository, None, "", self._now)

    @cached_property
    def _given(self) -> str | None:
        """The base as it was, where the agent has moved it by pushing to the default branch."""
        pin = self._talk.pin
        if not pin or pin.head == self._repository.commit("HEAD") or pin.base == self._base.commit:
            return None
        # A task holds a base of its own.
        held = not assignment.current(self._state) and base.pin_holds(
            self._repository, pin, self._base
        )
        return pin.base if held else None

    def _status(self) -> Status:
        return Status.of(self._repository, self._now, self._given)

    def _run_gate(self) -> Status:
        if self._talk.gave_up_on[:1] == [self._now.hash()] and not self._status().last:
            return Status(self._state, None, self._talk.gave_up_on[1])  # one hang is enough
        # Two hooks may be called for one stop. The second waits, and finds the verdict.
        with self._state.turn("hook", self._deadline - time.monotonic()):
            status = self._status()
            due = (
                ()
                if status.complete
                else launch.projects(self._repository, self._folder, self._given)
            )
            try:
                for project in due:
                    if (status := self._run_in(project)).last:
                        break
            except UserError as error:
                return Status(self._state, None, str(error))
        return status

    def _run_in(self, project: str) -> Status:
        repository = self._repository
        command = [*launch.gate(repository, project, self._given), "-q", "--tb=no"]
        limit = max(round(self._deadline - time.monotonic()), 1)
        with workspace.temporary():  # an agent that tires of waiting kills us, and not our child
            result = process.run(command, repository.root / project, timeout=limit)
        self._now = tree.working(repository)
        if self._state.bundle.exists():
            return self._status()
        why = f"pytest left no verdict: {redact(result.last_words(2))}"
        if result.status is None:
            why += ". Run `pytest --reflexion` yourself"
            self._talk.gave_up_on = [self._now.hash(), why]
        raise UserError(why)

    def _new_waivers(self) -> list[str]:
        try:
            marks = {digest(sorted(w.fingerprints))[:12]: w for w in waivers.load(self._state.root)}
            unseen = [waiver for mark, waiver in marks.items() if mark not in self._talk.waivers]
            new = waivers.new(self._repository, self._given or self._base.commit) if unseen else []
        except UserError:
            return []  # a damaged one blocks, and is named there
        self._talk.waivers = list(marks)
        return [f"New waiver, for you to review: {waiver}" for waiver in unseen if waiver in new]
