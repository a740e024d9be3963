"""Which files differ between two trees, with moved files paired up."""

import posixpath
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from pytest_reflexion.change.module import Module, Unit
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.state import digest

_COMMON_LINE = 20  # a line that more files than this share says nothing about a move


@dataclass(frozen=True)
class ChangedFile:
    old_path: str | None
    new_path: str | None
    old: Module  # empty for an added file
    new: Module  # empty for a deleted one

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")

    @cached_property
    def added_lines(self) -> list[int]:
        return _unmatched_lines(self.new, self.old)

    @cached_property
    def removed_lines(self) -> list[int]:
        return _unmatched_lines(self.old, self.new)

    @cached_property
    def new_units(self) -> list[Unit]:
        """Units that the old file lacks, layout aside."""
        return _unmatched_units(self.new, self.old)

    def mark(self, unit: Unit) -> str:
        """The same for as long as the unit is."""
        return digest(self.path, unit.scope, unit.shape)[:12]

    @cached_property
    def old_units(self) -> list[Unit]:
        return _unmatched_units(self.old, self.new)


def changed_files(before: Tree, after: Tree) -> list[ChangedFile]:
    removed = sorted(before.blobs.keys() - after.blobs.keys())
    added = sorted(after.blobs.keys() - before.blobs.keys())
    edited = [path for path, blob in after.blobs.items() if before.blobs.get(path, blob) != blob]
    before.load({*removed, *edited} - before.unread)
    moved = _moves(before, after, removed, added)
    targets = set(moved.values())
    pairs: list[tuple[str | None, str | None]] = [(path, path) for path in edited]
    pairs += [(path, moved.get(path)) for path in removed]
    pairs += [(None, path) for path in added if path not in targets]
    files = [
        ChangedFile(old, new, before.module(old or new or ""), after.module(new or old or ""))
        for old, new in pairs
    ]
    return sorted(files, key=lambda file: file.path)


def _moves(before: Tree, after: Tree, removed: list[str], added: list[str]) -> dict[str, str]:
    """Pair each removed file with the added one that holds most of its lines."""
    if not removed:
        return {}
    holders: dict[str, list[str]] = defaultdict(list)
    for path in added:
        for line in {after.blobs[path], *map(str.strip, after.module(path).lines)}:
            holders[line].append(path)
    candidates = []
    for old in removed:
        lines = set(map(str.strip, before.module(old).lines)) - {""}
        telling = [line for line in lines if len(holders[line]) <= _COMMON_LINE]
        scores = Counter(new for line in telling for new in holders[line])
        scores.update(dict.fromkeys(holders[before.blobs[old]][:_COMMON_LINE], len(lines) + 1))
        candidates += [
            (
                score / (len(telling) or 1),
                posixpath.basename(old) == posixpath.basename(new),
                old,
                new,
            )
            for new, score in scores.items()
            if score >= len(telling) / 2 and old.endswith(".py") == new.endswith(".py")
        ]
    moved: dict[str, str] = {}
    taken = set()
    for _, _, old, new in sorted(candidates, reverse=True):
        if old not in moved and new not in taken:
            moved[old] = new
            taken.add(new)
    return moved


def _unmatched_lines(module: Module, other: Module) -> list[int]:
    spare = Counter(other.lines)
    unmatched = []
    for number, line in enumerate(module.lines, 1):
        spare[line] -= 1
        if spare[line] < 0:
            unmatched.append(number)
    return unmatched


def _unmatched_units(module: Module, other: Module) -> list[Unit]:
    # Comparing text first spares nearly every unit the cost of a shape.
    texts = {(unit.scope, unit.text) for unit in module.units}
    other_texts = {(unit.scope, unit.text) for unit in other.units}
    shapes = {(u.scope, u.shape) for u in other.units if (u.scope, u.text) not in texts}
    return [
        unit
        for unit in module.units
        if (unit.scope, unit.text) not in other_texts and (unit.scope, unit.shape) not in shapes
    ]
