"""Choose the hints for each cause of failure in a run."""

from collections.abc import Iterator
from itertools import chain, islice

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Hint
from pytest_reflexion.memory import diagnose
from pytest_reflexion.memory.cures import Comparer
from pytest_reflexion.memory.episodes import Episode, Journal, PastRun
from pytest_reflexion.memory.escalate import STRIKES, escalate
from pytest_reflexion.memory.learn import is_flaky
from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.memory.recall import Recall, undone_fixes
from pytest_reflexion.memory.records import Cure
from pytest_reflexion.memory.snapshots import Album
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import Failure

_MOST_SEARCHED = 50  # causes for which similar failures are looked up
_MOST_ESCALATED = 3


class Adviser:
    def __init__(
        self,
        store: Store,
        personal: Store | None,
        album: Album,
        journal: Journal,
        evidence: Evidence,
        run: PastRun,
    ) -> None:
        self._store, self._personal, self._album = store, personal, album
        self._journal, self._evidence, self._run = journal, evidence, run
        self._recall = Recall(store, album, journal)
        self._offered: set[str] = set()
        self._escalated = 0

    def advise(self, groups: list[list[Failure]]) -> dict[object, list[Hint]]:
        hints: dict[object, list[Hint]] = {
            group[0].cause: list(self._hints(group, number < _MOST_SEARCHED))
            for number, group in enumerate(groups)
        }
        # A bug that is back may be caught by another test than the one that caught it before.
        bare = [found for found in hints.values() if not any(h.kind == "known-fix" for h in found)]
        for fix, _, _ in undone_fixes(self._store, self._evidence.change) if bare else ():
            if fix.id not in self._offered:
                heading = f"A lead only. The change undoes this fix: reflexion apply {fix.id}"
                for found in bare:
                    found.insert(0, Hint("related", "\n".join([heading, *fix.cure.lines(12)])))
                break
        return hints

    def _hints(self, group: list[Failure], search: bool) -> Iterator[Hint]:
        failure = group[0]
        episodes = [self._journal.episodes[each.test] for each in group]
        episode = max(episodes, key=lambda e: (len(e.stages[-1].attempts), e.strikes))
        cures = self._cures(group, episodes, search)
        yield from cures
        if is_flaky(self._store, failure):
            yield Hint(
                "flaky",
                "It has both passed and failed on the same files and environment.\n"
                "Check: time, randomness, test order, or state outside the repository.",
            )
        yield from self._recall.failed_attempts(episode.stages[-1])
        diagnosis = diagnose.of_exception(failure, self._evidence.change.after, self._run.folder)
        is_new = episode.began == episode.seen
        last = self._journal.runs[-1] if self._journal.runs and is_new else None
        drift = diagnose.of_drift(last, self._run) if last else None
        for found in (diagnosis, drift, diagnose.of_loop(episode)):
            if found:
                yield Hint("diagnosis", str(found))
        episode = max([episode, *episodes], key=lambda each: each.strikes)
        if episode.strikes >= STRIKES and self._escalated < _MOST_ESCALATED:
            self._escalated += 1
            green = self._journal.last_green(episode.stages[-1].failure.key)
            fix = next((hint for hint in cures if hint.kind == "known-fix"), None)
            edits = self._since(green, episode)
            yield escalate(episode, self._evidence.change, self._run, green, edits, diagnosis, fix)

    def _cures(self, group: list[Failure], episodes: list[Episode], search: bool) -> list[Hint]:
        failure = group[0]
        if known := self._recall.known_fixes(group):
            names = {fix.id for fix, _ in known}
            self._offered |= names
            for stage in (episode.stages[-1] for episode in episodes[:1]):
                stage.offered = sorted(names.union(stage.offered))
            return [hint for _, hint in known]
        stores = [self._store, *filter(None, [self._personal])] if search else []
        leads = (hint for store in stores for hint in self._recall.leads(failure, store))
        return list(
            islice(
                chain(self._recall.in_words(failure), self._recall.drifted_fix(failure), leads), 1
            )
        )

    def _since(self, green: PastRun | None, episode: Episode) -> Cure:
        """What changed, in what the test depends on, from its last pass to its first failure."""
        stage = episode.stages[-1]
        traced = self._evidence.run.dependencies.get(stage.failure.test)
        then, first = (
            self._album.get(green.snapshot) if green else None,
            self._album.get(stage.first),
        )
        if not (then and first and traced):
            return Cure()
        reach = Reach(self._album.tree_now, traced, stage.failure)
        return Comparer(self._album, self._evidence.change.project).between(
            then, first, reach, stage.failure
        )
