"""A whole repair: jobs side by side, and then the gate on what they made together."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from pytest_reflexion.errors import UserError
from pytest_reflexion.memory.episodes import Episode, PastRun, Stage
from pytest_reflexion.memory.escalate import STRIKES, Impasse, escalate
from pytest_reflexion.memory.records import Cure, Fix
from pytest_reflexion.memory.store import Store
from pytest_reflexion.repair import knowledge, patches
from pytest_reflexion.repair.job import Job, Loop
from pytest_reflexion.repair.patches import Patch
from pytest_reflexion.repair.survey import Survey
from pytest_reflexion.repair.workbench import Trial, Workbench, describe
from pytest_reflexion.replay.runner import NoReplay
from pytest_reflexion.verdict import LastRun


@dataclass
class Outcome:
    patch: Patch
    jobs: list[Job] = field(default_factory=list)
    judged: LastRun | None = None  # the gate's word on this very patch
    endings: list[str] = field(default_factory=list)
    learned: list[Fix] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return bool(self.judged and self.judged.complete)


class Campaign:
    def __init__(self, bench: Workbench, survey: Survey, store: Store) -> None:
        self._bench, self._survey, self._store, self._change = bench, survey, store, bench.change
        self._began = time.time()
        self._verdicts: list[tuple[Patch, LastRun]] = []
        self._own = {failure.test for failure in survey.wanted}
        self._tolerated = set(survey.tolerated)
        # Many suites share a port or a database, so models run side by side, and tests do not.
        self._bench_is_free = asyncio.Lock()
        self.jobs: list[Job] = []
        self._last: Job | None = None  # the one that answers to the gate

    def best_patch(self) -> Patch:
        """At any moment, so that nothing is lost to Ctrl-C."""
        jobs = sorted(self.jobs, key=lambda job: not job.best.is_solved)
        return self._last.best.patch if self._last else self._joined(jobs)

    def _joined(self, jobs: list[Job]) -> Patch:
        """Of two that edit the same lines, the first wins."""
        patch = start = self._survey.trial.patch
        for job in (job for job in jobs if job.best.patch != start):
            patch = patches.combined(self._change.after, patch, job.best.patch, start) or patch
        return patch

    async def run(self, loop: Loop | None, at_once: int, advance: Callable[[], object]) -> Outcome:
        seats = asyncio.Semaphore(at_once)

        async def work(loop: Loop, job: Job) -> None:
            async with seats:
                await self._settle(job)
                await loop.solve(job, partial(self._on_its_tests, job))
            advance()

        await asyncio.gather(*(work(loop, job) for job in self.jobs if loop))
        for job in self.jobs:
            await self._settle(job)
        outcome = Outcome(self.best_patch(), self.jobs)
        if all(job.best.is_solved for job in self.jobs) and (
            self.jobs or self._survey.trial.is_solved
        ):
            try:
                await self._satisfy_the_gate(outcome, loop)
            except (UserError, NoReplay) as error:
                outcome.endings.append(str(error))
        for job in [*self.jobs, *filter(None, [self._last])]:
            outcome.endings += [f"{job.name}: {job.ending}"] * bool(job.ending)
            if job.stalled >= STRIKES and job.best.failures:
                outcome.endings.append(self._escalate(job))
        return outcome

    async def _settle(self, job: Job) -> None:
        """Its failures may be symptoms of a bug that another job has cured by now."""
        start, suspected = self._survey.trial.patch, {path for path, _ in job.ranked}
        patch = self._joined([other for other in self.jobs if other.best.is_solved])
        if not job.best.is_solved and any(
            patch[p] != start.get(p) for p in patch.keys() & suspected
        ):
            if (trial := await self._on_its_tests(job, patch)).is_solved:
                job.best, job.ending, job.stalled = trial, "", 0

    async def _on_its_tests(self, job: Job, patch: Patch) -> Trial:
        own = {failure.test for failure in job.failures}
        others = {failure.test for failure in self._survey.trial.failures} - own
        return await self._on_tests(patch, own, others)

    async def _satisfy_the_gate(self, outcome: Outcome, loop: Loop | None) -> None:
        trial = await self._on_the_gate(outcome.patch)
        if loop and not trial.is_solved and not trial.void and self.jobs:
            busiest = max(self.jobs, key=lambda job: len(job.episodes))
            tasks = " ".join(dict.fromkeys(job.task for job in self.jobs)).strip()
            self._last = job = self._survey.job(tasks, trial)
            job.episodes, job.strong = busiest.episodes[:], busiest.strong
            job.ranked.update(busiest.ranked)
            await loop.solve(job, self._on_everything)
            trial = job.best
        outcome.patch = trial.patch
        outcome.judged = self._verdict_on(trial.patch)
        # Tests that were red before, and not asked about, say nothing against this repair.
        if trial.is_solved and all(
            f.rule == "test-failed" for f in outcome.judged.flags if f.blocks
        ):
            outcome.learned = self._learn(trial.patch)

    async def _on_tests(self, patch: Patch, own: set[str], others: set[str]) -> Trial:
        async with self._bench_is_free:
            return await asyncio.to_thread(self._bench.trial, patch, own, self._tolerated | others)

    async def _on_everything(self, patch: Patch) -> Trial:
        trial = await self._on_tests(patch, self._own, set())
        try:
            return await self._on_the_gate(patch) if trial.is_solved else trial
        except (UserError, NoReplay) as error:
            return replace(trial, void=str(error))

    async def _on_the_gate(self, patch: Patch) -> Trial:
        """Of all that blocks, what the patch broke or could mend."""
        judged = await asyncio.to_thread(self._verdict_on, patch)
        red = {
            "::".join([f["path"], *f["nodeid"].split("::", 1)[1:]])
            for f in judged.content["failures"]
        }
        if unknown := red - self._own - self._tolerated:
            files = dict.fromkeys(test.partition("::")[0] for test in unknown)
            before = await asyncio.to_thread(self._bench.run, {}, dict(files))
            self._tolerated |= {failure.test for failure in before.failures} - self._own
            self._own |= unknown - self._tolerated
        trial = (
            await self._on_tests(patch, self._own, set()) if red & self._own else Trial(patch, [])
        )
        objections = [describe(flag) for flag in judged.flags if flag.blocks and flag.path in patch]
        # A test may fail only after others have run.
        objections += [
            f"{test} fails in the whole suite"
            for test in sorted(red & self._own)
            if trial.is_solved
        ]
        return replace(trial, objections=tuple(objections))

    def _verdict_on(self, patch: Patch) -> LastRun:
        if not any(patch == judged for judged, _ in self._verdicts):
            self._verdicts.append((patch, self._bench.gate(patch)))
        return next(verdict for judged, verdict in self._verdicts if judged == patch)

    def _learn(self, patch: Patch) -> list[Fix]:
        """A job is credited with its own edits, unless the gate judged others in their place."""
        now, start = self._change.after, self._survey.trial.patch
        before, whole = patches.applied(now, start), patches.applied(now, patch)
        judged = patches.as_cure(before, whole)
        added = {line for hunk in judged.hunks for line in hunk.added}
        learned = []
        for job in self.jobs:
            own = patches.as_cure(before, patches.applied(now, job.best.patch))
            stands = not self._last and all(added.issuperset(hunk.added) for hunk in own.hunks)
            if cure := own if stands else judged:
                learned.append(knowledge.learn(self._store, job.failures, cure, job.notes))
        return list({fix.id: fix for fix in learned}.values())

    def _escalate(self, job: Job) -> str:
        repository = self._change.repository
        stage = Stage.begin(job.best.failures[0], "")
        stage.attempts = [
            episode.edit for episode in job.episodes if episode.edit and not episode.kept
        ]
        episode = Episode([stage], self._began, time.time(), strikes=job.stalled)
        run = PastRun("", time.time(), repository.branch(), None, self._change.project, [], False)
        reflection = next((e.reflection for e in reversed(job.episodes) if e.reflection), "")
        guess = f"Model-written: {reflection}" if reflection else ""
        return escalate(Impasse(episode, run, None, Cure(), None, None, guess), self._change).text
