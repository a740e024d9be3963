"""From a model's reply to a patch."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.redact import MASK
from pytest_reflexion.repair import definitions, guard, patches
from pytest_reflexion.repair.patches import Patch
from pytest_reflexion.replay import doctests

_REPLACEMENT = re.compile(
    r"^<{5,9} ?SEARCH *\n(.*?)^={5,9} *\n(.*?)^>{5,9} ?REPLACE *$", re.M | re.S
)
_FENCE = re.compile(r"^(`{3,})[ \t]*(\S*)[^\n]*\n(.*?)^\1[ \t]*$", re.M | re.S)
_PATH_LINE = re.compile(r"[#*`\s]*(?:(?i:file|path): *)?[*`]*(?P<path>[^\s*`]*[./][^*`]*?)[*`:\s]*")


class Unusable(Exception):
    """The message is for the model, which gets to read it."""


class _Edit(NamedTuple):
    path: str | None
    search: str | None  # None: `text` holds whole definitions
    text: str


def apply(reply: str, patch: Patch, change: Change, shown: list[str]) -> Patch:
    """All of the reply's edits, on top of `patch`, or none of them."""
    now = patches.applied(change.after, patch)
    texts: dict[str, str] = {}
    for edit in _edits(reply.replace("\r\n", "\n")):
        path = _target(edit, change, [now.module(path) for path in shown])
        if why := guard.objection(path, change):
            raise Unusable(f"{path[:200]} {why}, so it cannot be edited")
        old = texts.get(path, now.module(path).text)
        if edit.search is None:
            texts[path] = definitions.merged(Module(path, old), edit.text)
        else:
            texts[path] = _replaced(path, old, edit.search, edit.text)
    changed = {path: text for path, text in texts.items() if text != now.module(path).text}
    if not changed:
        raise Unusable(
            "the reply changes nothing. For an exact edit, use SEARCH"
            if texts
            else "the reply holds no edit"
        )
    for path, text in changed.items():
        edited, promised = Module(path, text), doctests.examples(now.module(path))
        if edited.syntax and not all(each in doctests.examples(edited) for each in promised):
            raise Unusable(
                f"the examples in the docstrings of {path} are tests. Leave them as they are"
            )
    new = patch | {path: _content(path, text, now.read(path)) for path, text in changed.items()}
    return {path: content for path, content in new.items() if content != change.after.read(path)}


def _edits(reply: str) -> Iterator[_Edit]:
    path, end = None, 0
    if re.search(r"(?m)^<{5,9} ?SEARCH", reply):
        blocks = list(_REPLACEMENT.finditer(reply))
        if len(blocks) != len(re.findall(r"(?m)^<{5,9} ?SEARCH", reply)):
            raise Unusable("a SEARCH block is not closed by ======= and >>>>>>> REPLACE")
        for block in blocks:
            path, end = _path_above(reply[end : block.start()]) or path, block.end()
            yield _Edit(path, block[1], block[2])
        return
    for block in _FENCE.finditer(reply):
        first_line = block[3].partition("\n")[0]
        inside = _path_above(first_line) if re.fullmatch(r"#.*\.py", first_line) else None
        path, end = inside or _path_above(reply[end : block.start()]), block.end()
        text = block[3].partition("\n")[2] if inside else block[3]
        if block[2].lower() in ("", "python", "py", "python3") or path:
            if path or definitions.names(text):
                yield _Edit(path, None, text)


def _path_above(text: str) -> str | None:
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("```")]
    match = _PATH_LINE.fullmatch(lines[-1][:500]) if lines else None
    is_path = (
        match and re.search(r"\.\w+$|^[./]|/\S*$", match["path"]) and match["path"].count(" ") < 3
    )
    return match["path"].removeprefix("./") if match and is_path else None


def _target(edit: _Edit, change: Change, shown: list[Module]) -> str:
    if edit.path:
        in_project = posixpath.join(change.project, edit.path)
        known = (p for p in (edit.path, in_project) if p in change.after)
        endings = (module.path for module in shown if module.path.endswith(f"/{edit.path}"))
        return next(known, None) or next(endings, edit.path)
    if edit.search is None:
        names = definitions.names(edit.text)
        holding = [m for m in shown if names & {n for unit in m.units for n in unit.names}]
    else:
        holding = [module for module in shown if edit.search.strip() in module.text]
    # A new definition goes into the likeliest module.
    holding = holding or [m for m in shown if edit.search is None and m.path.endswith(".py")]
    if not (holding or len(shown) == 1):
        raise Unusable("an edit names no file. Put the file's path on the line above it")
    return (holding or shown)[0].path


def _replaced(path: str, old: str, search: str, text: str) -> str:
    if not search.strip():
        return f"{old.rstrip()}\n\n\n{text}" if old.strip() else text
    lines = old.split("\n")
    wanted = [line.rstrip() for line in search.removesuffix("\n").split("\n")]
    bare = [line.rstrip() for line in lines]
    places = [
        n
        for n, line in enumerate(bare)
        if line == wanted[0] and bare[n : n + len(wanted)] == wanted
    ]
    if len(places) == 1:
        lines[places[0] : places[0] + len(wanted)] = text.split("\n")[:-1]
        return "\n".join(lines)
    part, new = search.removesuffix("\n"), text.removesuffix("\n")
    for sought, put in ((part, new), (part.strip(), new.strip())) if not places else ():
        if old.count(sought) == 1:  # a part of a line
            return old.replace(sought, put)
    if not places and text.strip() and text.strip() in old:
        return old  # an earlier attempt made this edit, and it was kept
    where = "in several places of" if places else "not in"
    raise Unusable(f"the SEARCH text `{search.strip()[:80]}` is {where} {path}")


def _content(path: str, text: str, original: bytes) -> bytes:
    if text.count(MASK) > original.count(MASK.encode()):
        raise Unusable(f"{MASK} stands for a secret in {path}. Leave those lines as they are")
    try:
        return patches.encoded(text, original)
    except (SyntaxError, UnicodeError) as error:
        raise Unusable(f"the edit cannot be written in the encoding of {path}") from error
