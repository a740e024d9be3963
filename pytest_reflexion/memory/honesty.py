"""A pass that was bought by weakening the test, or by bending the source, is no fix."""

from pytest_reflexion.change.assertions import assertions
from pytest_reflexion.change.syntax import Function, shape
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.evidence import Evidence, Promises
from pytest_reflexion.flags import Flag
from pytest_reflexion.memory.cures import holds_settings
from pytest_reflexion.memory.episodes import Stage
from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.memory.records import Cure, Hunk
from pytest_reflexion.memory.snapshots import Album
from pytest_reflexion.observation import FAILED, PASSED
from pytest_reflexion.replay.affected import affected
from pytest_reflexion.rules import GROUPS

_SHORTCUTS = {
    rule.id
    for group in ("Hollow tests", "Hollow source")
    for rule in GROUPS[group]
    if rule.severity == "block"
}


def honest_passes(evidence: Evidence, flags: list[Flag]) -> list[str]:
    """A fix that a test passed without is not offered to it, so a bought pass must not count."""
    if any(flag.blocks and flag.rule in (*_SHORTCUTS, "replay-inconclusive") for flag in flags):
        return []
    doubted = _betrayed(evidence.promises) | _edited_and_unreplayed(evidence)
    return [
        key
        for key, test in evidence.run.tests.items()
        if test.cases_that(PASSED) and not test.cases_that(FAILED) and key not in doubted
    ]


def _edited_and_unreplayed(evidence: Evidence) -> set[str]:
    change, tests = evidence.change, evidence.run.tests
    if evidence.run.finished and not evidence.partial:
        return set()
    if (edited := affected(change)) is None:
        return {key for key, test in tests.items() if change.old_path(test.path)}
    return {
        key
        for key, test in tests.items()
        if (names := edited.get(change.old_path(test.path) or "", set())) is None
        or test.function in names
    }


def _betrayed(promises: Promises) -> set[str]:
    failures = promises.broken + [witness.failure for witness in promises.silenced]
    return {failure.key for failure in failures}


class Honesty:
    def __init__(self, album: Album, evidence: Evidence, flags: list[Flag]) -> None:
        self._album, self._change, self._promises = album, evidence.change, evidence.promises
        self._shortcuts = [flag for flag in flags if flag.rule in _SHORTCUTS]
        self._loosened = {flag.path for flag in flags if flag.rule == "settings-loosened"}
        self._partial = evidence.partial is not None

    def approves(self, cure: Cure, stage: Stage, reach: Reach) -> bool:
        promises = self._promises
        if stage.failure.key in _betrayed(promises):
            return False
        if any(self._is_part_of(cure, flag, reach) for flag in self._shortcuts):
            return False
        test_side = self._on_test_side(cure)
        if test_side and (promises.doubts or not promises.inquired):
            return False
        first = self._album.get(stage.first)
        return not (first and any(self._weakens(h, self._album.tree(first)) for h in test_side))

    def without_further_testing(self, cure: Cure) -> Cure:
        """Beside a fix to the source, what was added to a test is no part of the fix."""
        test_side = self._on_test_side(cure)
        if len(test_side) == len(cure.hunks):
            return cure
        further = [hunk for hunk in test_side if _is_in_a_test(hunk) and not hunk.removed]
        return Cure([hunk for hunk in cure.hunks if hunk not in further], cure.actions)

    def _on_test_side(self, cure: Cure) -> list[Hunk]:
        return [hunk for hunk in cure.hunks if self._change.roles.is_test_side(hunk.path)]

    def _is_part_of(self, cure: Cure, shortcut: Flag, reach: Reach) -> bool:
        module = self._album.tree_now.module(shortcut.path or "")
        unit = module.unit_at(shortcut.line or 0)
        if not (unit and reach.has_unit(module, unit, module.path)):
            return False
        return any(h.path == module.path and h.scope in (unit.qualname, "") for h in cure.hunks)

    def _weakens(self, hunk: Hunk, failing: Tree) -> bool:
        if self._change.before.blobs.get(hunk.path) == self._change.after.blobs.get(hunk.path):
            return False  # going back to what the base had is the repair of a slip
        if holds_settings(hunk.path) and not self._partial:  # else they were not compared
            return hunk.path in self._loosened
        if not hunk.path.endswith(".py"):
            return bool(hunk.removed)  # an expected output, rewritten to match
        then = failing.module(hunk.path).functions.get(hunk.scope)
        now = self._album.tree_now.module(hunk.path).functions.get(hunk.scope)
        if not then:
            return False
        remarked = shape(then.decorator_list) != shape(now.decorator_list if now else None)
        return bool(_checks(then) - _checks(now)) or (
            remarked and _is_in_a_test(hunk) and bool(hunk.removed)
        )


def _is_in_a_test(hunk: Hunk) -> bool:
    return hunk.scope.rpartition(".")[2].startswith("test")


def _checks(function: Function | None) -> set[str]:
    return {shape(each.content) for each in assertions(function)} if function else set()
