"""Follow each red test from run to run, and keep what cured it."""

import time
from dataclasses import asdict
from datetime import date

from pytest_reflexion.change.assertions import assertions
from pytest_reflexion.change.syntax import shape
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Flag
from pytest_reflexion.memory import hunks
from pytest_reflexion.memory.cures import Comparer
from pytest_reflexion.memory.episodes import Episode, Journal, Stage
from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.memory.records import Cure, Entry, Fix, Hunk, gist
from pytest_reflexion.memory.snapshots import Album
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import PASSED, Dependencies, Failure, Observation
from pytest_reflexion.rules import GROUPS

FLAKY_FOR = 30 * 86400
_LARGEST_FIX = 400  # lines; more is a rewrite, which nobody would want pasted back
_MOST_STAGES = 6
_MOST_ATTEMPTS = 10
_SHORTCUTS = {
    rule.id
    for group in ("Hollow tests", "Hollow source")
    for rule in GROUPS[group]
    if rule.severity == "block"
}


def is_cured(test: str, run: Observation) -> bool:
    """For a file that could not be collected, it is enough that it now can."""
    if "::" in test:
        return run.outcome(test) in PASSED
    if any(failure.test == test for failure in run.failures) or test in run.skips:
        return False
    return test in run.modules and bool(run.tests)


class Learner:
    def __init__(
        self, store: Store, album: Album, journal: Journal, evidence: Evidence, flags: list[Flag]
    ) -> None:
        self._store, self._album, self._journal = store, album, journal
        self._evidence, self._run = evidence, evidence.run
        self._shortcuts = [flag for flag in flags if flag.rule in _SHORTCUTS]
        self._comparer = Comparer(album, evidence.change.project)
        self._today = date.today().isoformat()
        self.learned: dict[str, list[tuple[Entry, Fix, Stage]]] = {}
        self.cured: list[Episode] = []

    def follow(self) -> None:
        episodes = self._journal.episodes
        for test in [test for test in episodes if is_cured(test, self._run)]:
            self.cured.append(episodes.pop(test))
            self._close(test, self.cured[-1])
        progress = bool(self.cured)
        for failure in {failure.test: failure for failure in reversed(self._run.failures)}.values():
            if episode := episodes.get(failure.test):
                progress |= self._continue(episode, failure)
            else:
                self._open(failure)
        for failure in self._run.failures if progress else ():
            episodes[failure.test].strikes = 1

    def _open(self, failure: Failure) -> None:
        now = self._album.now
        stage = Stage(failure, now.id, now.id, now.id, gist(failure.message))
        began = time.time()
        self._journal.episodes[failure.test] = Episode([stage], began, began, trees=[now.id])
        green = self._journal.last_green(failure.key)
        then = green and self._album.get(green.snapshot)
        # A run that chose among a test's cases says nothing of the others.
        if (
            then
            and self._album.are_alike(then, now)
            and (failure.test == failure.key or (green and green.whole))
        ):
            self._note_flaky(failure)

    def _continue(self, episode: Episode, failure: Failure) -> bool:
        """True where the test got further: it fails now in a way that it has not before."""
        now, stage = self._album.now.id, episode.stages[-1]
        episode.seen, episode.strikes = time.time(), episode.strikes + 1
        if episode.trees[-1] != now:
            episode.trees = [*episode.trees[-8:], now]
        said = gist(failure.message)
        if stage.failure.signature != failure.signature:
            stage.following = now
            known = [s for s in episode.stages if s.failure.signature == failure.signature]
            others = [s for s in episode.stages if s not in known][-_MOST_STAGES:]
            stage = known[0] if known else Stage(failure, now, now, now, said)
            episode.stages = [*others, stage]
            stage.last, stage.following = now, None
            return not known
        if said != stage.gist:
            stage.plateau, stage.gist = now, said
        elif reach := self._reach(failure.test, failure):
            self._note_attempt(stage, self._between(stage.last, now, reach, failure))
        self._demote_what_was_followed(stage)
        stage.last = now
        return False

    def _note_attempt(self, stage: Stage, edit: Cure) -> None:
        earlier = [hunk for attempt in stage.attempts for hunk in attempt.hunks]
        edit.hunks = [h for h in edit.hunks if not any(hunks.reverses(h, e) for e in earlier)]
        if edit and _size(edit) <= _LARGEST_FIX:
            others = [attempt for attempt in stage.attempts if attempt.id != edit.id]
            stage.attempts = [*others, edit][-_MOST_ATTEMPTS:]

    def _demote_what_was_followed(self, stage: Stage) -> None:
        for name in list(stage.offered):
            for fix in self._store.fixes_starting(name):
                if fix.cure.hunks and all(map(self._is_in_place, fix.cure.hunks)):
                    self._store.demote(fix.id)
                    stage.offered.remove(name)

    def _close(self, test: str, episode: Episode) -> None:
        final = episode.stages[-1]
        then = self._album.get(final.last)
        if test in self._run.rerun or (then and self._album.are_alike(then, self._album.now)):
            self._note_flaky(final.failure)
            return
        for stage in episode.stages:
            failure = stage.failure
            reach = self._reach(test, failure)
            if reach and not is_flaky(self._store, failure):
                cure = self._cure(stage, reach)
                if cure and _size(cure) <= _LARGEST_FIX and self._is_honest(cure, stage, reach):
                    self._keep(cure, stage)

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

    def _is_honest(self, cure: Cure, stage: Stage, reach: Reach) -> bool:
        """A pass that was bought by weakening the test, or by bending the source, is no fix."""
        promises, key, tree = self._evidence.promises, stage.failure.key, self._album.tree_now
        if key in {f.key for f in promises.broken} | {w.failure.key for w in promises.silenced}:
            return False
        for flag in self._shortcuts:
            module = tree.module(flag.path or "")
            unit = module.unit_at(flag.line or 0)
            if unit and reach.has_unit(module, unit, module.path):
                edited = (h for h in cure.hunks if h.path == module.path)
                if any(hunk.scope in (unit.qualname, "") for hunk in edited):
                    return False
        roles = self._evidence.change.roles
        on_test_side = [hunk for hunk in cure.hunks if roles.is_test_side(hunk.path)]
        if on_test_side and (promises.doubts or not promises.inquired):
            return False
        first = self._album.get(stage.first)
        if first and any(self._loses_a_check(hunk, first.id) for hunk in on_test_side):
            return False
        # Beside a fix to the source, what was added to the test is further testing.
        tests = [hunk for hunk in on_test_side if hunk.scope.rpartition(".")[2].startswith("test")]
        if len(on_test_side) < len(cure.hunks):
            cure.hunks = [hunk for hunk in cure.hunks if hunk not in tests or hunk.removed]
        return True

    def _loses_a_check(self, hunk: Hunk, first: str) -> bool:
        """Unless it goes back to what the base had, which is the repair of a slip."""
        snapshot = self._album.get(first)
        assert snapshot
        change = self._evidence.change
        if change.before.blobs.get(hunk.path) == change.after.blobs.get(hunk.path):
            return False
        if not hunk.path.endswith(".py"):
            return bool(hunk.removed)  # an expected output, rewritten to match
        then, now = (
            t.module(hunk.path).functions.get(hunk.scope)
            for t in (self._album.tree(snapshot), self._album.tree_now)
        )
        if not then:
            return False
        checks = [
            {shape(each.content) for each in assertions(f)} if f else set() for f in (then, now)
        ]
        marks = [shape(f.decorator_list) if f else "" for f in (then, now)]
        return bool(checks[0] - checks[1]) or (
            marks[0] != marks[1] and then.name.startswith("test") and bool(hunk.removed)
        )

    def _keep(self, cure: Cure, stage: Stage) -> None:
        failure, fix = stage.failure, Fix(cure, self._today)
        if fix.id not in self.learned:  # once a run, however many tests it cured
            self._store.add_fix(fix)
        entry = self._store.entry(failure.signature) or Entry.of(failure, self._today)
        self._store.link(entry, fix.id, failure.key, gist(failure.message))
        self.learned.setdefault(fix.id, []).append((entry, fix, stage))
        tried = self._store.get("attempts", failure.signature) or []
        tried += [asdict(attempt) for attempt in stage.attempts]
        if tried:
            self._store.put("attempts", failure.signature, tried[-_MOST_ATTEMPTS:])

    def _note_flaky(self, failure: Failure) -> None:
        self._store.put("flaky", _flake(failure), time.time())

    def _reach(self, test: str, failure: Failure) -> Reach | None:
        traced = Dependencies() if failure.phase == "collect" else self._run.dependencies.get(test)
        return Reach(self._album.tree_now, traced, failure) if traced else None

    def _between(self, first: str, second: str, reach: Reach, failure: Failure) -> Cure:
        then, now = self._album.get(first), self._album.get(second)
        if then and now and first != second:
            return self._comparer.between(then, now, reach, failure)
        return Cure()

    def _is_in_place(self, hunk: Hunk) -> bool:
        return hunks.locate(hunk, self._album.tree_now)[1] is hunks.Standing.IN_PLACE


def is_flaky(store: Store, failure: Failure) -> bool:
    return bool((store.get("flaky", _flake(failure)) or 0) > time.time() - FLAKY_FOR)


def _flake(failure: Failure) -> str:
    return f"{failure.signature} {failure.key}"


def _size(cure: Cure) -> int:
    return sum(len(hunk.removed) + len(hunk.added) for hunk in cure.hunks)
