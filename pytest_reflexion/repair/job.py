"""The Reflexion loop, on one set of failing tests."""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol

from pytest_reflexion.change.change import Change
from pytest_reflexion.memory.escalate import STRIKES
from pytest_reflexion.memory.records import Cure
from pytest_reflexion.observation import Failure
from pytest_reflexion.repair import edits, knowledge, patches, prompts, suspects
from pytest_reflexion.repair.patches import Patch
from pytest_reflexion.repair.prompts import Episode, Messages, Situation
from pytest_reflexion.repair.spending import BadReply, Halt
from pytest_reflexion.repair.suspects import Place
from pytest_reflexion.repair.workbench import Trial

_LONGEST_REFLECTION = 1200  # characters


class Asker(Protocol):
    async def ask(self, model: str, messages: Messages) -> str: ...


@dataclass(frozen=True)
class Tiers:
    actor: str
    reflector: str
    attempts: int
    context: int  # tokens of source in a prompt

    def actor_after(self, stalled: int, strong: bool) -> str:
        """The last attempt before the third strike is the strong model's, and so are all later."""
        return self.reflector if strong or stalled >= STRIKES - 1 else self.actor


@dataclass
class Job:
    name: str
    task: str
    failures: list[Failure]  # as they were before any attempt
    best: Trial
    ranked: Counter[Place]
    hints: list[str]
    episodes: list[Episode] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)  # from the last reflection
    stalled: int = 0  # attempts in a row with no progress
    strong: bool = False
    ending: str = ""  # why it stopped short

    def situation(self, change: Change, context: int) -> Situation:
        tree = patches.applied(change.after, self.best.patch)
        reflections = [episode.reflection for episode in self.episodes[-1:]]
        mentioned = " ".join([self.task, *reflections, *self.best.objections, *self.best.patch])
        sources = suspects.excerpts(self.ranked, mentioned, tree, change, context)
        return Situation(self.task, self.best, tree, sources, self.hints, self.episodes)


@dataclass(frozen=True)
class Loop:
    change: Change
    models: Asker
    tiers: Tiers
    tell: Callable[[str], None]

    async def solve(self, job: Job, evaluate: Callable[[Patch], Awaitable[Trial]]) -> None:
        try:
            while not (job.best.is_solved or (reason := self._reason_to_stop(job))):
                if job.episodes and job.episodes[-1].edit and not job.episodes[-1].reflection:
                    await self._reflect(job)
                await self._attempt(job, evaluate)
            job.ending = "" if job.best.is_solved else reason
        except Halt as halt:
            job.ending = str(halt)

    def _reason_to_stop(self, job: Job) -> str:
        if job.stalled >= STRIKES:
            return f"{STRIKES} attempts in a row made no progress"
        return (
            "the limit of attempts is reached" if len(job.episodes) >= self.tiers.attempts else ""
        )

    async def _attempt(self, job: Job, evaluate: Callable[[Patch], Awaitable[Trial]]) -> None:
        """An edit is kept only if it leaves less to do than the best before it."""
        model = self.tiers.actor_after(job.stalled, job.strong)
        job.strong = model != self.tiers.actor
        situation = job.situation(self.change, self.tiers.context)
        try:
            reply = await self.models.ask(model, prompts.to_actor(situation))
            patch = edits.apply(reply, job.best.patch, self.change, list(situation.sources))
        except (BadReply, edits.Unusable) as error:
            episode = Episode(Cure(), str(error))
        else:
            trial = await evaluate(patch)
            edit = patches.as_cure(situation.tree, patches.applied(self.change.after, patch))
            episode = Episode(edit, prompts.outcome(trial), kept=trial.score < job.best.score)
            job.best = trial if episode.kept else job.best
        job.episodes.append(episode)
        job.stalled = 0 if episode.kept else job.stalled + 1
        self.tell(f"{job.name}, attempt {len(job.episodes)} ({model}): {episode.outcome}")

    async def _reflect(self, job: Job) -> None:
        messages = prompts.to_reflector(job.situation(self.change, self.tiers.context))
        try:
            reply = await self.models.ask(self.tiers.reflector, messages)
        except BadReply as error:
            self.tell(f"{job.name}, no reflection: {error}")
        else:
            job.episodes[-1].reflection = reply.strip()[:_LONGEST_REFLECTION]
            job.notes = knowledge.notes_in(reply, self.tiers.reflector)
