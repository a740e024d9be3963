"""The hints that this very failure earned before. A wrong known fix costs more than none."""

from collections.abc import Iterator
from dataclasses import dataclass

from pytest_reflexion.flags import Hint
from pytest_reflexion.memory import hunks, standing
from pytest_reflexion.memory.episodes import Journal, Stage
from pytest_reflexion.memory.presence import Missing, missing_part
from pytest_reflexion.memory.records import SHOWN_LINES, Cure, Entry, Fix, Link, gist
from pytest_reflexion.memory.snapshots import Album, Snapshot
from pytest_reflexion.memory.standing import Standing
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import Failure

_MOST_SHOWN = 3  # fixes, or attempts


@dataclass
class _Candidate:
    link: Link
    missing: Cure
    doubts: tuple[int, ...]  # the gravest first, to sort by

    def is_rival_of(self, other: "_Candidate") -> bool:
        """Are these two cures for one bug?"""
        if self.link.test == other.link.test or self.link.fix.id == other.link.fix.id:
            return True
        return any(hunks.overlap(a, b) for a in self.missing.hunks for b in other.missing.hunks)


class Recall:
    def __init__(self, store: Store, album: Album, journal: Journal) -> None:
        self._store, self._album, self._journal = store, album, journal
        self._missing: dict[tuple[str, str | None], Missing] = {}

    def known_fixes(self, group: list[Failure]) -> list[tuple[Fix, Hint]]:
        """The best fix that is not in place now. Several, where bugs hide behind one line."""
        ranked = sorted(self._candidates(group), key=lambda candidate: candidate.doubts)
        chosen, keys = ranked[:1], {failure.key for failure in group}
        for each in ranked[1:]:
            if each.link.test in keys and each.missing.hunks:
                if not any(map(each.is_rival_of, chosen)):
                    chosen.append(each)
        entry = self._store.entry(group[0].signature)
        return [(each.link.fix, self._hint(each, entry)) for each in chosen[:_MOST_SHOWN]]

    def in_words(self, failure: Failure) -> Iterator[Hint]:
        """What a person noted about this failure."""
        entry = self._store.entry(failure.signature)
        if entry and entry.notes():
            # Many tests end on a line like `assert got == wanted`, each for a reason of its own.
            same_test = entry.test.partition("[")[0] == failure.key
            alike = same_test or gist(entry.message) == gist(failure.message)
            # With a learned fix that is in place, the note may be about another bug.
            sure = alike and "solution" in entry.reflection
            sure = sure and not self._store.links(entry.signature)
            heading = f"Noted for this failure (reflexion memory show {entry.id}):"
            yield Hint("known-fix" if sure else "related", "\n".join([heading, *entry.notes()]))

    def drifted_fix(self, failure: Failure) -> Iterator[Hint]:
        """The same failure, but the code that was fixed has since been rewritten."""
        heading = "A lead only. This failure was cured before, in code that has changed since:"
        for link in self._store.links(failure.signature)[:1]:
            now = [standing.locate(hunk, self._album.tree_now)[1] for hunk in link.fix.cure.hunks]
            if Standing.DIVERGED in now and link.gist == gist(failure.message):
                yield Hint("related", "\n".join([heading, *link.fix.cure.lines(SHOWN_LINES)]))

    def failed_attempts(self, stage: Stage) -> Iterator[Hint]:
        """Those of this episode, and any from an earlier one that is being tried again."""
        attempts = {each.id: each for each in [*self._tried_again(stage.failure), *stage.attempts]}
        lines = [line for each in list(attempts.values())[-_MOST_SHOWN:] for line in each.lines(10)]
        if lines:
            heading = "Tried on this failure, with no effect on it:"
            yield Hint("failed-attempt", "\n".join([heading, *lines]))

    def _candidates(self, group: list[Failure]) -> Iterator[_Candidate]:
        gists, keys = {gist(f.message) for f in group[:50]}, {failure.key for failure in group}
        for link in self._store.links(group[0].signature):
            fix, same_test, same_words = link.fix, link.test in keys, link.gist in gists
            green = self._last_green(link.test if same_test else group[0].key)
            missing = self._missing_part(fix, green)
            if missing.cure and (missing.sure or (same_words and not green)):
                let_down = fix.failed >= fix.worked
                doubts = (let_down, not missing.sure, not same_words, fix.failed, not same_test)
                yield _Candidate(link, missing.cure, doubts)

    def _missing_part(self, fix: Fix, green: Snapshot | None) -> Missing:
        key = (fix.id, green.id if green else None)
        if key not in self._missing:
            self._missing[key] = missing_part(fix.cure, self._album, green)
        return self._missing[key]

    def _tried_again(self, failure: Failure) -> Iterator[Cure]:
        """An attempt that has been there through green runs is simply part of the code."""
        earlier = self._store.get("attempts", failure.signature)
        if earlier and (green := self._last_green(failure.key)):
            then, now = self._album.tree(green), self._album.tree_now
            for attempt in map(Cure.restore, earlier):
                if attempt.hunks and not standing.is_in_place(attempt.hunks[0], then):
                    if all(standing.is_in_place(hunk, now) for hunk in attempt.hunks):
                        yield attempt

    def _last_green(self, key: str) -> Snapshot | None:
        run = self._journal.last_green(key)
        return self._album.get(run.snapshot) if run else None

    def _hint(self, candidate: _Candidate, entry: Entry | None) -> Hint:
        fix, missing, tree = candidate.link.fix, candidate.missing, self._album.tree_now
        fits = all(
            hunk.whole_file or standing.place(hunk, tree.module(hunk.path)) is not None
            for hunk in missing.hunks
        )
        command = "apply" if missing.hunks and fits and not fix.cure.is_redacted else "memory show"
        heading = f"Learned {fix.learned}, {fix.record}: reflexion {command} {fix.id}"
        notes = entry.notes() if entry else []
        return Hint("known-fix", "\n".join([heading, *missing.lines(SHOWN_LINES), *notes]))
