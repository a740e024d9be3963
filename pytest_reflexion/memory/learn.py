"""Follow each red test from run to run, and keep what cured it."""

import time
from dataclasses import asdict, dataclass
from datetime import date

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Flag
from pytest_reflexion.memory import hunks
from pytest_reflexion.memory.cures import Comparer
from pytest_reflexion.memory.episodes import Episode, Journal, Stage
from pytest_reflexion.memory.honesty import Honesty
from pytest_reflexion.memory.presence import missing_part
from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.memory.records import Cure, Entry, Fix, gist
from pytest_reflexion.memory.snapshots import Album
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import PASSED, Dependencies, Failure, Observation

FLAKY_FOR = 30 * 86400
_LARGEST_FIX = 400  # lines; more is a rewrite, which nobody would want pasted back
_MOST_STAGES = 6
_MOST_ATTEMPTS = 10


@dataclass
class Lesson:
    """A fix that this run saw work, with the failures that it cured."""

    fix: Fix
    cured: list[tuple[Entry, Failure]]


def is_cured(test: str, run: Observation) -> bool:
    """For a file that could not be collected, it is enough that it now can."""
    if "::" in test:
        return run.outcome(test) in PASSED
    if any(failure.test == test for failure in run.failures) or test in run.skips:
        return False
    return test in run.modules and bool(run.tests)


def is_flaky(store: Store, failure: Failure) -> bool:
    return bool((store.get("flaky", _flake(failure)) or 0) > time.time() - FLAKY_FOR)


class Learner:
    def __init__(
        self, store: Store, album: Album, journal: Journal, evidence: Evidence, flags: list[Flag]
    ) -> None:
        self._store, self._album, self._journal, self._run = store, album, journal, evidence.run
        self._honesty = Honesty(album, evidence, flags)
        self._between = Comparer(album, evidence.change.project).between
        self._today = date.today().isoformat()
        self.lessons: dict[str, Lesson] = {}
        self.cured: list[Episode] = []
        self.followed: dict[str, bool] = {}  # known fixes that were put in place: did they work?

    def follow(self) -> None:
        episodes = self._journal.episodes
        for test in [test for test in episodes if is_cured(test, self._run)]:
            self.cured.append(episodes.pop(test))
            self._close(test, self.cured[-1])
        progress = bool(self.cured)
        # A test may fail in its call and again in its teardown. The first is the one to follow.
        failures = {failure.test: failure for failure in reversed(self._run.failures)}
        for test, failure in failures.items():
            if test in episodes:
                progress |= self._continue(episodes[test], failure)
            else:
                self._open(failure)
        if self._journal.is_loop(self._album.now.id):
            # Curing one test by breaking another, back and forth, is no progress.
            strikes = max((episode.strikes for episode in self.cured), default=0) + 1
            for test in failures:
                episodes[test].strikes = max(episodes[test].strikes, strikes)
        elif progress:
            for test in failures:
                episodes[test].strikes = 1

    def _open(self, failure: Failure) -> None:
        now, began = self._album.now.id, time.time()
        episode = Episode([Stage.begin(failure, now)], began, began, trees=[now])
        self._journal.episodes[failure.test] = episode
        green = self._journal.last_green(failure.key)
        # A run that chose among a test's cases says nothing of the others.
        if green and (green.whole or failure.test == failure.key):
            if self._album.is_like_now(green.snapshot):
                self._note_flaky(failure)

    def _continue(self, episode: Episode, failure: Failure) -> bool:
        """True where the test got further: it fails now in a way that it has not before."""
        now, stage = self._album.now.id, episode.stage
        episode.seen, episode.strikes = time.time(), episode.strikes + 1
        if episode.trees[-1] != now:
            episode.trees = [*episode.trees[-8:], now]
        if stage.failure.signature != failure.signature:
            self._follow_up(stage, worked=True)
            return self._turn(episode, failure)
        if (said := gist(failure.message)) != stage.gist:
            stage.plateau, stage.gist = now, said
        elif stage.last != now and (reach := self._reach(failure.test, failure)):
            self._note_attempt(stage, self._between(stage.last, now, reach, failure))
        self._follow_up(stage, worked=False)
        stage.last = now
        return False

    def _turn(self, episode: Episode, failure: Failure) -> bool:
        """Go on to the stage of another failure. True if it is a new one."""
        now = episode.stage.following = self._album.now.id
        known = next((s for s in episode.stages if s.failure.signature == failure.signature), None)
        stage = known or Stage.begin(failure, now)
        stage.last, stage.following = now, None
        episode.stages = [*[s for s in episode.stages if s is not stage][-_MOST_STAGES:], stage]
        return known is None

    def _note_attempt(self, stage: Stage, edit: Cure) -> None:
        earlier = [hunk for attempt in stage.attempts for hunk in attempt.hunks]
        edit.hunks = [h for h in edit.hunks if not any(hunks.reverses(h, e) for e in earlier)]
        if edit and edit.size <= _LARGEST_FIX:
            others = [attempt for attempt in stage.attempts if attempt.id != edit.id]
            stage.attempts = [*others, edit][-_MOST_ATTEMPTS:]

    def _follow_up(self, stage: Stage, worked: bool) -> None:
        """A fix that was offered, and is in place now, loses rank if the failure stayed."""
        for fix in [fix for name in stage.offered for fix in self._store.fixes_starting(name)]:
            if not missing_part(fix.cure, self._album, None).cure:
                self.followed[fix.id] = worked or self.followed.get(fix.id, False)
                if not worked:
                    self._store.demote(fix.id)
                stage.offered.remove(fix.id)

    def _close(self, test: str, episode: Episode) -> None:
        self._follow_up(episode.stage, worked=True)
        if test in self._run.rerun or self._album.is_like_now(episode.stage.last):
            self._note_flaky(episode.stage.failure)
            return
        for stage in episode.stages:
            reach = self._reach(test, stage.failure)
            if reach and not is_flaky(self._store, stage.failure):
                cure = self._cure(stage, reach)
                if cure and cure.size <= _LARGEST_FIX:
                    if self._honesty.approves(cure, stage, reach):
                        self._keep(self._honesty.without_further_testing(cure), stage)

    def _cure(self, stage: Stage, reach: Reach) -> Cure:
        """All that changed since the failure began, but for the edits that had no effect on it."""
        now, failure = self._album.now.id, stage.failure
        last_step = self._between(stage.last, stage.following or now, reach, failure)
        if stage.first == stage.last and not stage.following:
            return last_step
        effective = self._between(stage.first, stage.plateau, reach, failure)
        overall = self._between(stage.first, now, reach, failure)
        steps = last_step.hunks + effective.hunks
        names = {action.name for action in last_step.actions + effective.actions}
        cure = Cure(
            [hunk for hunk in overall.hunks if any(hunks.overlap(hunk, step) for step in steps)],
            [action for action in overall.actions if action.name in names],
        )
        return cure if cure or stage.following else last_step

    def _keep(self, cure: Cure, stage: Stage) -> None:
        failure, fix = stage.failure, Fix(cure, self._today)
        if fix.id not in self.lessons:  # once a run, however many tests it cured
            self._store.add_fix(fix)
            self.lessons[fix.id] = Lesson(fix, [])
        entry = self._store.entry(failure.signature) or Entry.of(failure, self._today)
        self._store.link(entry, fix.id, failure.key, gist(failure.message))
        self.lessons[fix.id].cured.append((entry, failure))
        if stage.attempts:
            tried = self._store.get("attempts", failure.signature) or []
            tried += [asdict(attempt) for attempt in stage.attempts]
            self._store.put("attempts", failure.signature, tried[-_MOST_ATTEMPTS:])

    def _note_flaky(self, failure: Failure) -> None:
        self._store.put("flaky", _flake(failure), time.time())

    def _reach(self, test: str, failure: Failure) -> Reach | None:
        traced = Dependencies() if failure.phase == "collect" else self._run.dependencies.get(test)
        return Reach(self._album.tree_now, traced, failure) if traced else None


def _flake(failure: Failure) -> str:
    return f"{failure.signature} {failure.key}"
