"""Cut an edit into hunks, and compare hunks with each other."""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import Function
from pytest_reflexion.memory.records import Hunk

CONTEXT = 2  # lines kept on either side
Wanted = Callable[[Module, int], bool]  # is this line of this version part of the cure?


def cut(file: ChangedFile, wanted: Wanted) -> Iterator[Hunk]:
    old, new = _lines(file.old), _lines(file.new)
    if not (file.old_path and file.new_path):
        module = file.new if file.new_path else file.old
        if any(wanted(module, n + 1) for n in range(len(module.lines))):
            yield Hunk(file.path, old, new, whole_file=True)
        return
    for before, after in _differences(old, new):
        removed = [n for n in before if wanted(file.old, n + 1)]
        added = [n for n in after if wanted(file.new, n + 1)]
        if not (removed or added):
            continue
        start, end = (removed[0], removed[-1] + 1) if removed else (before.start, before.start)
        span = range(added[0], added[-1] + 1) if added else ()
        unit = file.new.unit_at(added[0] + 1) if added else file.old.unit_at(start + 1)
        yield Hunk(
            file.path,
            removed=old[start:end],
            added=[new[n] for n in span if n in added or _is_filler(new[n])],
            above=old[max(start - CONTEXT, 0) : start],
            below=old[end : end + CONTEXT],
            scope=unit.qualname if unit and isinstance(unit.node, Function) else "",
        )


def overlap(first: Hunk, second: Hunk) -> bool:
    """Are these edits, perhaps between different versions, to the same lines?"""
    if first.path != second.path and first.scope != second.scope:
        return False
    sides = ((first.added, second.added), (first.removed, second.removed))
    return any(set(bare(ours)) & set(bare(theirs)) for ours, theirs in sides)


def reverses(first: Hunk, second: Hunk) -> bool:
    return bare(first.removed) == bare(second.added) and bare(first.added) == bare(second.removed)


def bare(lines: list[str]) -> list[str]:
    """Without blank lines and comments."""
    return [line.rstrip() for line in lines if not _is_filler(line)]


def _is_filler(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _lines(module: Module) -> list[str]:
    return module.text.removesuffix("\n").split("\n") if module.text else []


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[range, range]]:
    # The matcher is quadratic at worst, so it gets only what lies between the equal ends.
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[-1 - n] != new[-1 - n]), shorter - head)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for tag, first, last, start, end in matcher.get_opcodes():
        if tag == "equal":
            continue
        before, after = range(head + first, head + last), range(head + start, head + end)
        if _are_retouched([old[n] for n in before], [new[n] for n in after]):
            # Neighbouring lines may have been edited for different reasons.
            for a, b in zip(before, after, strict=True):
                yield range(a, a + 1), range(b, b + 1)
        else:
            yield before, after


def _are_retouched(old: list[str], new: list[str]) -> bool:
    return len(old) == len(new) <= 4 and all(
        SequenceMatcher(None, a[:200], b[:200]).ratio() > 0.7 for a, b in zip(old, new, strict=True)
    )
