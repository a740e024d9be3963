"""Find a hunk's code in a later tree, and tell whether the hunk is in place there."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher, get_close_matches
from enum import Enum

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.memory.hunks import CONTEXT, bare
from pytest_reflexion.memory.records import Fix, Hunk
from pytest_reflexion.memory.store import Store

_TELLING = 12  # characters; a shorter line is found in too many files
_TOKEN = re.compile(r"[\w.]+|[<>=!+*/|&-]+|\S")


class Standing(Enum):
    IN_PLACE = "in place"
    UNDONE = "undone"  # the code is as it was before the fix
    DIVERGED = "diverged"  # it is like neither


def locate(hunk: Hunk, tree: Tree) -> tuple[str, Standing]:
    """Which file has the hunk's code now, since code moves, and how it stands there."""
    if hunk.whole_file:
        return hunk.path, _of_whole_file(hunk, tree)
    module = tree.module(hunk.path)
    here = of(hunk, module)
    if hunk.path not in tree or (hunk.scope and hunk.scope not in module.functions):
        # Lines that were only added or only removed prove nothing by their absence.
        settled = here is not Standing.DIVERGED and hunk.removed and hunk.added
        clues = [] if settled else [hunk.added, hunk.removed, hunk.above, hunk.below]
    else:
        clues = [hunk.added, hunk.removed] if here is Standing.DIVERGED and not hunk.scope else []
    for path in (path for lines in clues for path in _holders(lines, hunk.path, tree)):
        if (there := of(hunk, tree.module(path))) is not Standing.DIVERGED:
            return path, there
    return hunk.path, here


def is_in_place(hunk: Hunk, tree: Tree) -> bool:
    return locate(hunk, tree)[1] is Standing.IN_PLACE


def of(hunk: Hunk, module: Module) -> Standing:
    whole = bare(module.lines)
    above, removed, added, below = map(bare, (hunk.above, hunk.removed, hunk.added, hunk.below))
    if not (whole or above or removed or below):
        return Standing.UNDONE  # it filled an empty file
    if told := _tell(hunk, lambda form: _find(whole, above + form + below)):
        return told
    function = _function_span(hunk, module)
    near = bare(module.lines[function.start : function.stop]) if function else whole
    if len(added) > len(near):
        near = whole
    if added and removed:
        return _of_replacement(hunk, near, whole)
    lines = added or removed
    if _find(near, lines) or (len(lines) > 1 and _squash(lines) in _squash(whole)):
        return Standing.IN_PLACE if added else Standing.UNDONE
    # Inserted lines that are gone may have been rewritten; only their context could have told.
    anchored = function or not hunk.scope or _find(whole, above) or _find(whole, below)
    return Standing.IN_PLACE if removed and anchored else Standing.DIVERGED


def place(hunk: Hunk, module: Module) -> range | None:
    """The lines, counted from 0, that the hunk replaces. None unless exactly one place fits."""
    lines, above, removed, below = (
        [line.rstrip() for line in part]
        for part in (module.lines, hunk.above, hunk.removed, hunk.below)
    )
    if not any(lines + removed):
        return range(0)
    function = _function_span(hunk, module)
    for before, after in ((above, below), (above, []), ([], below), ([], [])):
        if any(before + removed + after):
            starts = [n + len(before) for n in _find(lines, before + removed + after)]
            spans = [range(start, start + len(removed)) for start in starts]
            spans = [span for span in spans if not function or _touches(span, function)]
            if len(spans) == 1:
                return spans[0]
    return None


def undone_fixes(store: Store, change: Change) -> Iterator[tuple[Fix, str, int | None]]:
    """Fixes that the base has and the change takes out, each with its file and line."""
    for file in change.files:
        if not (file.old_path and file.new_path):
            continue
        for fix in store.fixes_in(file.old_path):
            for hunk in fix.cure.hunks:
                if (
                    hunk.path == file.old_path
                    and not hunk.whole_file
                    and of(hunk, file.old) is Standing.IN_PLACE
                    and of(hunk, file.new) is Standing.UNDONE
                ):
                    span = place(hunk, file.new)
                    yield fix, file.path, None if span is None else span.start + 1
                    break


def _of_whole_file(hunk: Hunk, tree: Tree) -> Standing:
    if (hunk.path in tree) == bool(hunk.added):
        return Standing.IN_PLACE
    moved = any(_holders(hunk.added, hunk.path, tree))
    return Standing.DIVERGED if moved else Standing.UNDONE


def _of_replacement(hunk: Hunk, near: list[str], whole: list[str]) -> Standing:
    """The lines around it have changed, so look at less and less."""
    above, removed, added, below = map(bare, (hunk.above, hunk.removed, hunk.added, hunk.below))
    if told := _tell(hunk, lambda form: _find(near, form)):
        return told
    if _find(near, added):  # and so is the old form
        return (
            _tell(hunk, lambda form: _find(whole, above + form))
            or _tell(hunk, lambda form: _find(whole, form + below))
            or Standing.IN_PLACE
        )
    squashed = _squash(whole)  # it may have been reformatted, or moved out of its function
    if told := _tell(hunk, lambda form: _squash(form) in squashed):
        return told
    if _squash(added) in squashed:  # and so is the old form, perhaps as a part of the new
        longer = len(_squash(added)) > len(_squash(removed))
        return Standing.IN_PLACE if longer else Standing.DIVERGED
    if len(added) == len(removed) == 1:
        return _of_edited_line(removed[0], added[0], near)
    return Standing.DIVERGED


def _of_edited_line(old: str, new: str, near: list[str]) -> Standing:
    """The line was edited again. Was that in the tokens that the fix was about?"""
    closest = get_close_matches(new.strip()[:300], [x.strip()[:300] for x in near], 1, 0.7)
    if closest:
        was, fixed, now = (["^", *_TOKEN.findall(x[:300]), "$"] for x in (old, new, closest[0]))
        edits = [e for e in SequenceMatcher(None, was, fixed).get_opcodes() if e[0] != "equal"]
        has_old = all(_find(now, was[start - 1 : end + 1]) for _, start, end, _, _ in edits)
        has_new = all(_find(now, fixed[start - 1 : end + 1]) for _, _, _, start, end in edits)
        if has_new != has_old:
            return Standing.IN_PLACE if has_new else Standing.UNDONE
    return Standing.DIVERGED


def _tell(hunk: Hunk, sees: Callable[[list[str]], object]) -> Standing | None:
    """A way of looking decides only if it sees one form of the code, and not the other."""
    new, old = bool(sees(bare(hunk.added))), bool(sees(bare(hunk.removed)))
    if new == old:
        return None
    return Standing.IN_PLACE if new else Standing.UNDONE


def _function_span(hunk: Hunk, module: Module) -> range | None:
    function = module.functions.get(hunk.scope)
    unit = module.unit_at(function.lineno) if function else None
    return range(unit.first - 1, unit.last) if unit else None


def _touches(span: range, function: range) -> bool:
    if span:
        return span.start < function.stop and function.start < span.stop
    return function.start - CONTEXT <= span.start <= function.stop + CONTEXT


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
    if len(telling) < _TELLING:
        return
    suffix = f".{but.rpartition('.')[2]}"
    paths = [path for path in tree.blobs if path != but and path.endswith(suffix)]
    tree.load(paths)
    for path in paths:
        # An earlier tree's uncommitted files are not in git: only the memory has their text.
        content = tree.read(path) or tree.module(path).text.encode()
        if telling.encode() in content:
            yield path
