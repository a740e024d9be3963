"""Which part of a fix is missing from the tree and its surroundings."""

from dataclasses import dataclass, replace

from pytest_reflexion.memory import standing
from pytest_reflexion.memory.records import Action, Cure, Hunk
from pytest_reflexion.memory.snapshots import Album, Snapshot
from pytest_reflexion.memory.standing import Standing


@dataclass
class Missing:
    cure: Cure
    sure: bool = False  # it was plainly taken out, and not just written in another way


def missing_part(cure: Cure, album: Album, green: Snapshot | None) -> Missing:
    """What the test did without when it last passed, at `green`, is not missing."""
    missing = Missing(Cure())
    for hunk in cure.hunks:
        path, now = standing.locate(hunk, album.tree_now)
        if now is Standing.IN_PLACE:
            continue
        then = standing.locate(hunk, album.tree(green))[1] if green else None
        if then is not now:
            moved = replace(hunk, path=path)
            missing.cure.hunks.append(moved)
            missing.sure |= now is Standing.UNDONE
            if green and then is Standing.IN_PLACE:
                missing.sure |= _is_sole_change(moved, album, green)
    for action in cure.actions:
        if _is_missing(action, album, green):
            missing.cure.actions.append(action)
            # Values are not kept, so only an earlier pass can show that one is wrong.
            missing.sure |= bool(green) or action.change != "changed" or action.kind == "package"
    return missing


def _is_sole_change(hunk: Hunk, album: Album, green: Snapshot) -> bool:
    """The fixed lines now have a third form. They are the culprit if nothing else changed."""
    then, now = album.tree(green), album.tree_now
    changed = then.differences(now) - {hunk.path}
    gone = set(then.module(hunk.path).lines) - set(now.module(hunk.path).lines)
    return all(path.endswith((".md", ".rst")) for path in changed) and gone <= set(hunk.added)


def _is_missing(action: Action, album: Album, green: Snapshot | None) -> bool:
    now = _value(action, album, album.now)
    if green and _value(action, album, green) == now:
        return False
    if action.change == "changed":
        return action.kind != "package" or now != action.version
    return (now is None) == (action.change == "added")


def _value(action: Action, album: Album, snapshot: Snapshot) -> str | None:
    if action.kind == "variable":
        return snapshot.variables.get(action.name)
    if action.kind == "package":
        return snapshot.packages.get(action.name)
    return snapshot.ignored.get(action.name) or album.tree(snapshot).blobs.get(action.name)
