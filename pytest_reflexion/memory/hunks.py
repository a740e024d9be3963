"""Cut an edit into hunks, see whether a hunk is in place, and put it in place."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from enum import Enum

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.syntax import Module
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.memory.records import Hunk

_CONTEXT = 2
Wanted = Callable[[Module, int], bool]  # is this line of this version part of the cure?


class Standing(Enum):
    IN_PLACE = "in place"
    UNDONE = "undone"  # the code is as it was before the fix
    DIVERGED = "diverged"  # it is like neither


def cut(file: ChangedFile, wanted: Wanted) -> Iterator[Hunk]:
    old, new = _lines(file.old), _lines(file.new)
    if not (file.old_path and file.new_path):
        if any(wanted(m, n) for m in (file.old, file.new) for n in range(1, len(m.lines) + 1)):
            yield Hunk(file.path, old, new, whole_file=True)
        return
    for first, last, start, end in _differences(old, new):
        removed = [n for n in range(first, last) if wanted(file.old, n + 1)]
        added = [n for n in range(start, end) if wanted(file.new, n + 1)]
        if not (removed or added):
            continue
        if removed:
            first, last = removed[0], removed[-1] + 1
        else:
            last = first
        module, line = (file.new, added[0]) if added else (file.old, first)
        unit = module.unit_at(line + 1)
        lines = [new[n] for n in added]
        if added:  # with the blank lines and comments among them
            between = range(added[0], added[-1] + 1)
            lines = [new[n] for n in between if n in added or _is_filler(new[n])]
        yield Hunk(
            file.path,
            old[first:last],
            lines,
            above=old[max(first - _CONTEXT, 0) : first],
            below=old[last : last + _CONTEXT],
            scope=unit.qualname if unit and hasattr(unit.node, "args") else "",
        )


def locate(hunk: Hunk, tree: Tree) -> tuple[str, Standing]:
    """Where the hunk's code is now, since files move, and how it stands there."""
    if hunk.whole_file:
        there = hunk.path in tree
        if hunk.added and not there and any(_holders(hunk.added, hunk.path, tree)):
            return hunk.path, Standing.DIVERGED
        return hunk.path, Standing.IN_PLACE if there == bool(hunk.added) else Standing.UNDONE
    here = standing(hunk, tree.module(hunk.path))
    moved_out = hunk.path not in tree or (
        hunk.scope and hunk.scope not in tree.module(hunk.path).functions
    )
    if here is Standing.DIVERGED or (moved_out and not (hunk.removed and hunk.added)):
        for lines in (
            (hunk.added, hunk.removed, hunk.above, hunk.below)
            if moved_out
            else (hunk.added, hunk.removed)
        ):
            for path in _holders(lines, hunk.path, tree):
                elsewhere = standing(hunk, tree.module(path))
                if elsewhere is not Standing.DIVERGED and (moved_out or not hunk.scope):
                    return path, elsewhere
    return hunk.path, here


def standing(hunk: Hunk, module: Module) -> Standing:
    function = module.functions.get(hunk.scope)
    whole = _bare(module.lines)
    unit = function and module.unit_at(function.lineno)
    near = _bare(module.lines[unit.first - 1 : unit.last]) if unit else whole
    above, removed, added, below = map(_bare, (hunk.above, hunk.removed, hunk.added, hunk.below))
    if added and hunk.scope and unit and len(added) > len(near):
        near = whole
    # Each way of looking decides only if it tells the two forms apart.
    new, old = (bool(_find(whole, above + lines + below)) for lines in (added, removed))
    if new == old and added and removed:
        new, old = (bool(_find(near, lines)) for lines in (added, removed))
        if not (new or old):  # reformatted, or moved out of the function
            new, old = (_squash(lines) in _squash(whole) for lines in (added, removed))
            if new and old:
                new, old = len(_squash(added)) > len(_squash(removed)), False
                return Standing.IN_PLACE if new else Standing.DIVERGED
        return Standing.IN_PLACE if new else Standing.UNDONE if old else Standing.DIVERGED
    if new != old:
        return Standing.IN_PLACE if new else Standing.UNDONE
    anchored = bool(function) or any(lines and _find(whole, lines) for lines in (above, below))
    present = bool(_find(near, added or removed)) or (
        len(added or removed) > 1 and _squash(added or removed) in _squash(whole)
    )
    if present:
        return Standing.IN_PLACE if added else Standing.UNDONE
    if not anchored:
        return Standing.DIVERGED
    # Lines that were inserted and are gone may have been rewritten; only their context can tell.
    return Standing.DIVERGED if added else Standing.IN_PLACE


def apply(hunk: Hunk, lines: list[str]) -> list[str] | None:
    """None unless there is exactly one place that fits."""
    now = [line.rstrip() for line in lines]
    above, removed, below = (
        [x.rstrip() for x in part] for part in (hunk.above, hunk.removed, hunk.below)
    )
    for before, after in ((above, below), (above, []), ([], below), ([], [])):
        if any(before + removed + after):
            places = _find(now, before + removed + after)
            if len(places) == 1:
                start = places[0] + len(before)
                return [*lines[:start], *hunk.added, *lines[start + len(removed) :]]
    return None


def overlap(first: Hunk, second: Hunk) -> bool:
    """Are these edits, perhaps between different versions, to the same lines?"""
    sides = ((first.added, second.added), (first.removed, second.removed))
    return any(set(_bare(a)) & set(_bare(b)) for a, b in sides) and (
        first.path == second.path or first.scope == second.scope
    )


def reverses(first: Hunk, second: Hunk) -> bool:
    forth, back = (first.removed, first.added), (second.added, second.removed)
    return list(map(_bare, forth)) == list(map(_bare, back))


def _lines(module: Module) -> list[str]:
    return module.text.removesuffix("\n").split("\n") if module.text else []


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    # The matcher is quadratic at worst, so it gets only what lies between the equal ends.
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for tag, first, last, start, end in matcher.get_opcodes():
        first, last, start, end = first + head, last + head, start + head, end + head
        if tag == "replace" and last - first == end - start and last - first <= 4:
            # Neighbouring lines may have been edited for different reasons.
            pairs = list(zip(range(first, last), range(start, end), strict=True))
            if all(
                SequenceMatcher(None, old[a][:200], new[b][:200]).ratio() > 0.7 for a, b in pairs
            ):
                yield from ((a, a + 1, b, b + 1) for a, b in pairs)
                continue
        if tag != "equal":
            yield first, last, start, end


def _is_filler(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _bare(lines: list[str]) -> list[str]:
    return [line.rstrip() for line in lines if not _is_filler(line)]


def _squash(lines: list[str]) -> str:
    """Code without its layout, between newlines so that it cannot match part of a line."""
    text = "\n".join(re.sub(r"\s+#[^'\"]*$", "", line) for line in lines).replace("'", '"')
    text = re.sub(r"[ \t]+", "", text)
    text = re.sub(r"(?<=[(\[{,])\n|,?\n(?=[)\]}])", "", text)
    return f"\n{text}\n"


def _find(lines: list[str], wanted: list[str]) -> list[int]:
    if not wanted:
        return []
    starts = (n for n, line in enumerate(lines) if line == wanted[0])
    return [n for n in starts if lines[n : n + len(wanted)] == wanted]


def _holders(lines: list[str], but: str, tree: Tree) -> Iterator[str]:
    """Other files of the same type that hold the most telling of these lines."""
    telling = max((line.strip() for line in lines), key=len, default="")
    suffix = but.rpartition(".")[2]
    if len(telling) >= 12:
        paths = [path for path in tree.blobs if path != but and path.endswith(f".{suffix}")]
        tree.load(paths)
        yield from (
            path
            for path in paths
            if telling.encode() in tree.read(path)
            or (tree.commit and not tree.read(path) and telling in tree.module(path).text)
        )
