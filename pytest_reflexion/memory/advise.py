"""Choose the hints for each cause of failure in a run."""

from collections.abc import Callable, Iterator
from itertools import islice

from pytest_reflexion.change.members import Members
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Hint
from pytest_reflexion.memory import diagnose, leads
from pytest_reflexion.memory.cures import Comparer
from pytest_reflexion.memory.episodes import Episode, Journal, PastRun, Stage
from pytest_reflexion.memory.escalate import STRIKES, Impasse, escalate
from pytest_reflexion.memory.learn import is_flaky
from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.memory.recall import Recall
from pytest_reflexion.memory.records import Cure
from pytest_reflexion.memory.snapshots import Album
from pytest_reflexion.memory.standing import undone_fixes
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import Failure

_MOST_SEARCHED = 50  # causes for which similar failures are looked up
_MOST_ESCALATED = 3
_FLAKY = Hint(
    "flaky",
    "It has both passed and failed on the same files and environment.\n"
    "Check: time, randomness, test order, or state outside the repository.",
)


class Adviser:
    def __init__(
        self,
        store: Store,
        album: Album,
        journal: Journal,
        evidence: Evidence,
        run: PastRun,
        elsewhere: Callable[[Failure], list[Hint]],
    ) -> None:
        self._store, self._album, self._journal = store, album, journal
        self._evidence, self._run, self._elsewhere = evidence, run, elsewhere
        self._recall = Recall(store, album, journal)
        self._offered: set[str] = set()
        self.newly_offered: set[str] = set()
        self._escalated = 0

    def advise(self, groups: list[list[Failure]]) -> dict[object, list[Hint]]:
        hints: dict[object, list[Hint]] = {
            group[0].cause: list(self._hints(group, number < _MOST_SEARCHED))
            for number, group in enumerate(groups)
        }
        # A bug that is back may be caught by another test than the one that caught it before.
        bare = [found for found in hints.values() if not any(h.kind == "known-fix" for h in found)]
        if bare and (lead := next(self._undone(), None)):
            for found in bare:
                found.insert(0, lead)
        return hints

    def _hints(self, group: list[Failure], search: bool) -> Iterator[Hint]:
        failure = group[0]
        episodes = [self._journal.episodes[each.test] for each in group]
        cures = self._known_fixes(group, episodes[0].stage)
        cures = cures or list(islice(self._leads(failure, search), 1))
        yield from cures
        if is_flaky(self._store, failure):
            yield _FLAKY
        busiest = max(episodes, key=lambda each: (len(each.stage.attempts), each.strikes))
        yield from self._recall.failed_attempts(busiest.stage)
        diagnoses = list(self._diagnoses(failure, busiest))
        yield from (Hint("diagnosis", str(diagnosis)) for diagnosis in diagnoses)
        oldest = max([busiest, *episodes], key=lambda each: each.strikes)
        if oldest.strikes >= STRIKES and self._escalated < _MOST_ESCALATED:
            self._escalated += 1
            green = self._journal.last_green(oldest.stage.failure.key)
            fix = next((hint for hint in cures if hint.kind == "known-fix"), None)
            since = self._since(green, oldest.stage)
            impasse = Impasse(oldest, self._run, green, since, next(iter(diagnoses), None), fix)
            yield escalate(impasse, self._evidence.change)

    def _known_fixes(self, group: list[Failure], stage: Stage) -> list[Hint]:
        known = self._recall.known_fixes(group)
        names = {fix.id for fix, _ in known}
        self._offered |= names
        self.newly_offered |= names.difference(stage.offered)
        stage.offered = sorted(names.union(stage.offered))
        return [hint for _, hint in known]

    def _leads(self, failure: Failure, search: bool) -> Iterator[Hint]:
        """The best first."""
        yield from self._recall.in_words(failure)
        yield from self._recall.drifted_fix(failure)
        if search:
            yield from leads.in_project(self._store, failure)
            yield from self._elsewhere(failure)

    def _undone(self) -> Iterator[Hint]:
        for fix, _, _ in undone_fixes(self._store, self._evidence.change):
            if fix.id not in self._offered:
                heading = f"A lead only. The change undoes this fix: reflexion apply {fix.id}"
                yield Hint("related", "\n".join([heading, *fix.cure.lines(12)]))

    def _is_of_this_member(self, past: PastRun) -> bool:
        """Going from one member of a monorepo to the next is no drift."""
        of, folders = Members(self._evidence.change.after, ()).of, {past.folder, self._run.folder}
        return len(folders) == 1 or len({of(f"{folder}/") for folder in folders}) == 1

    def _diagnoses(self, failure: Failure, episode: Episode) -> Iterator[diagnose.Diagnosis]:
        run, change = self._run, self._evidence.change
        if found := diagnose.of_exception(failure, change.after, run.folder):
            yield found
        earlier = [last for last in self._journal.runs[-1:] if self._is_of_this_member(last)]
        # A new branch is everyday work, and only worth a word where nothing else explains it.
        is_telling = earlier and (not found or earlier[-1].branch == run.branch)
        if is_telling and (drift := diagnose.of_drift(earlier[-1], run)):
            yield drift
        elif episode.is_loop or self._journal.is_loop(run.snapshot):
            yield diagnose.LOOP

    def _since(self, green: PastRun | None, stage: Stage) -> Cure:
        """What changed, in what the test depends on, from its last pass to its first failure."""
        traced = self._evidence.run.dependencies.get(stage.failure.test)
        if not (green and traced):
            return Cure()
        reach = Reach(self._album.tree_now, traced, stage.failure)
        comparer = Comparer(self._album, self._evidence.change.project)
        return comparer.between(green.snapshot, stage.first, reach, stage.failure)
