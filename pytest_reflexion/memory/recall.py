"""The hints that earlier runs have for a failure. A wrong known fix costs more than none."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from pytest_reflexion.change.change import Change
from pytest_reflexion.flags import Hint, count
from pytest_reflexion.memory import hunks
from pytest_reflexion.memory.episodes import Journal, Stage
from pytest_reflexion.memory.hunks import Standing
from pytest_reflexion.memory.records import Action, Cure, Entry, Fix, Hunk, Link, gist
from pytest_reflexion.memory.snapshots import Album, Snapshot
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import Failure

_SHOWN_LINES = 24
_SAY_NOTHING = {"AssertionError", "Failed", "DocTestFailure", "MultipleDoctestFailures"}


class Recall:
    def __init__(self, store: Store, album: Album, journal: Journal) -> None:
        self._store, self._album, self._journal = store, album, journal
        self._missing = cache(self._missing_part)
        self._fixes: dict[str, Fix] = {}

    def known_fixes(self, group: list[Failure]) -> list[tuple[Fix, Hint]]:
        """The best fix whose cure is not in place now. Two bugs may hide behind one line."""
        entry = self._store.entry(group[0].signature)
        gists, keys = {gist(f.message) for f in group[:50]}, {failure.key for failure in group}
        candidates = []
        for age, link in enumerate(self._store.links(group[0].signature)):
            self._fixes[link.fix.id] = link.fix
            green = self._journal.last_green(link.test if link.test in keys else group[0].key)
            cure, sure = self._missing(link.fix.id, green.snapshot if green else None)
            if cure and (sure or (link.gist in gists and not green)):
                rank = (link.fix.failed >= link.fix.worked, not sure, link.gist not in gists)
                candidates.append(
                    ((*rank, link.fix.failed, link.test not in keys, age), link, cure)
                )
        chosen: list[tuple[Link, Cure]] = []
        for _, link, cure in sorted(candidates, key=lambda candidate: candidate[0]):
            rivals = [hunk for _, other in chosen for hunk in other.hunks]
            same = any(hunks.overlap(hunk, rival) for hunk in cure.hunks for rival in rivals)
            covered = any(
                link.test == other.test or link.fix.id == other.fix.id for other, _ in chosen
            )
            if not chosen or (link.test in keys and cure.hunks and not same and not covered):
                chosen.append((link, cure))
        return [
            (link.fix, Hint("known-fix", _describe(link.fix, cure, entry)))
            for link, cure in chosen[:3]
        ]

    def in_words(self, failure: Failure) -> Iterator[Hint]:
        """What a person noted about this very failure, or brought along from elsewhere."""
        entry = self._store.entry(failure.signature)
        if entry and entry.reflection:
            # With a learned fix that is in place, the note may be about another bug.
            sure = "solution" in entry.reflection and not self._store.links(entry.signature)
            heading = f"Noted for this failure (reflexion memory show {entry.id}):"
            yield Hint("known-fix" if sure else "related", "\n".join([heading, *entry.notes()]))

    def leads(self, failure: Failure, store: Store) -> Iterator[Hint]:
        """Cures of similar failures. A failed comparison resembles too many others to have any."""
        said = gist(failure.message)
        vague = not failure.chain or failure.chain[-1] in _SAY_NOTHING
        elsewhere = store is not self._store
        similar = [] if len(_words(said)) < 2 else store.entries_saying(failure.message)
        similar += [e for e in store.search(said, worded_only=True) if _resembles(e, failure)]
        for entry in similar:
            same_test = _function(entry.test) == _function(failure.key)
            imported = not entry.place and not store.links(entry.signature)
            if (entry.signature == failure.signature and not elsewhere) or (
                vague and not (imported and (same_test or not said.startswith("assert")))
            ):
                continue
            fix = next((link.fix for link in store.links(entry.signature)), None)
            exact = imported and not elsewhere and gist(entry.message) == said
            if exact and "solution" in entry.reflection:
                heading = f"Imported for this error (reflexion memory show {entry.id}):"
                yield Hint("known-fix", "\n".join([heading, *entry.notes()]))
            else:
                where = " ".join(
                    filter(
                        None,
                        [
                            entry.project and f"in {entry.project},",
                            entry.place and f"at {entry.place}",
                        ],
                    )
                )
                heading = f"A lead only. A similar failure {where}".strip() + f": {entry.headline}"
                cured = ["It was cured by:", *fix.cure.lines(_SHOWN_LINES)] if fix else []
                yield Hint("related", "\n".join([heading, *cured, *entry.notes()]))
            if not elsewhere:
                store.touch(entry.signature)
            return

    def drifted_fix(self, failure: Failure) -> Iterator[Hint]:
        """The same failure, but the code that was fixed has since been rewritten."""
        for link in self._store.links(failure.signature)[:1]:
            now = [hunks.locate(hunk, self._album.tree_now)[1] for hunk in link.fix.cure.hunks]
            if Standing.DIVERGED in now and link.gist == gist(failure.message):
                heading = (
                    "A lead only. This failure was cured before, in code that has changed since:"
                )
                yield Hint("related", "\n".join([heading, *link.fix.cure.lines(_SHOWN_LINES)]))

    def failed_attempts(self, stage: Stage) -> Iterator[Hint]:
        """Those of this episode, and any from an earlier one that is being tried again."""
        earlier = map(Cure.restore, self._store.get("attempts", stage.failure.signature) or [])
        again = [a for a in earlier if a.hunks and not self._missing_hunks(a.hunks, None)[0]]
        green = self._journal.last_green(stage.failure.key)
        then = self._album.get(green.snapshot) if green else None
        if then:  # one that has been there through green runs is simply part of the code
            tree = self._album.tree(then)
            again = [a for a in again if hunks.locate(a.hunks[0], tree)[1] is not Standing.IN_PLACE]
        attempts = list({a.id: a for a in [*again * bool(then), *stage.attempts]}.values())[-3:]
        if attempts:
            lines = [line for attempt in attempts for line in attempt.lines(10)]
            heading = "Tried on this failure, with no effect on it:"
            yield Hint("failed-attempt", "\n".join([heading, *lines]))

    def _missing_part(self, name: str, green: str | None) -> tuple[Cure, bool]:
        """What of a fix is not in place, and whether it is plain that it was taken out."""
        cure, then = self._fixes[name].cure, self._album.get(green) if green else None
        missing, sure = self._missing_hunks(cure.hunks, then)
        actions = [action for action in cure.actions if self._is_missing(action, then)]
        evident = [a for a in actions if then or a.change != "changed" or a.kind == "package"]
        return Cure(missing, actions), sure or bool(evident)

    def _missing_hunks(self, fix: list[Hunk], green: Snapshot | None) -> tuple[list[Hunk], bool]:
        missing, sure = [], False
        for hunk in fix:
            path, now = hunks.locate(hunk, self._album.tree_now)
            if now is Standing.IN_PLACE:
                continue
            then = hunks.locate(hunk, self._album.tree(green))[1] if green else None
            if then is now:
                continue  # the test has passed with the code like this
            missing.append(replace(hunk, path=path))
            sure |= now is Standing.UNDONE
            # Changed in a third way since the last pass: likely, if that is all that changed.
            sure |= (
                then is Standing.IN_PLACE
                and green is not None
                and self._is_sole_change(path, hunk, green)
            )
        return missing, sure

    def _is_sole_change(self, path: str, hunk: Hunk, green: Snapshot) -> bool:
        then, now = self._album.tree(green), self._album.tree_now
        changed = {name for name, _ in then.blobs.items() ^ now.blobs.items()}
        gone = set(then.module(path).lines) - set(now.module(path).lines)
        only_prose = all(name == path or name.endswith((".md", ".rst")) for name in changed)
        return only_prose and gone <= set(hunk.added)

    def _is_missing(self, action: Action, green: Snapshot | None) -> bool:
        def value(snapshot: Snapshot) -> str | None:
            if action.kind == "file":
                return snapshot.ignored.get(action.name) or self._album.tree(snapshot).blobs.get(
                    action.name
                )
            return (snapshot.variables if action.kind == "variable" else snapshot.packages).get(
                action.name
            )

        now = value(self._album.now)
        if green and value(green) == now:
            return False
        if action.kind == "package" and action.change == "changed":
            return now != action.version
        return {"added": now is None, "removed": now is not None, "changed": True}[action.change]


def undone_fixes(store: Store, change: Change) -> Iterator[tuple[Fix, str, int | None]]:
    """Fixes that the base has, and the change takes out."""
    for file in change.files:
        for fix in store.fixes_in(file.old.path) if file.old_path and file.new_path else ():
            for hunk in fix.cure.hunks:
                if hunk.path == file.old_path and not hunk.whole_file:
                    sides = (hunks.standing(hunk, file.old), hunks.standing(hunk, file.new))
                    if sides == (Standing.IN_PLACE, Standing.UNDONE):
                        marks = [line for line in hunk.removed + hunk.below if line.strip()]
                        yield fix, file.path, file.new.find(*marks)
                        break


def _describe(fix: Fix, missing: Cure, entry: Entry | None) -> str:
    record = f"worked {count(fix.worked, 'time')}" + f", failed {count(fix.failed, 'time')}" * bool(
        fix.failed
    )
    can_apply = missing.hunks and not fix.cure.is_redacted
    command = f"reflexion apply {fix.id}" if can_apply else f"reflexion memory show {fix.id}"
    heading = f"Learned {fix.learned}, {record}: {command}"
    return "\n".join([heading, *missing.lines(_SHOWN_LINES), *(entry.notes() if entry else [])])


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w+", text.lower()))


def _function(test: str) -> str:
    return test.partition("[")[0].rpartition("::")[2]


def _resembles(entry: Entry, failure: Failure) -> bool:
    """Someone's description of an error is often a part of the real message."""
    described, said = _words(gist(entry.message)), _words(gist(failure.message))
    return len(described) >= 2 and len(described & said) >= 0.85 * len(described)
