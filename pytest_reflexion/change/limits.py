"""How much of a change is read. A file that is not read is still judged by its hash."""

import posixpath
from collections import Counter
from collections.abc import Collection

from pytest_reflexion.change.tree import Tree
from pytest_reflexion.errors import UserError

MOST_FILES = 50_000
MOST_CODE = 64 * 2**20
MOST_DATA = 16 * 2**20
_CODE = (".py", ".pyi")
_SETTINGS = (".toml", ".ini", ".cfg", "rc", ".gitignore")


def admit(before: Tree, after: Tree) -> None:
    """Refuse a change that cannot be read in full, and leave the largest of its data unread."""
    paths = before.differences(after)
    if len(paths) > MOST_FILES:
        raise _refusal(f"{len(paths):,} files", f"{MOST_FILES:,}", paths)
    for path in sorted(paths & after.absent):
        if path.endswith(_CODE + _SETTINGS):
            raise UserError(
                f"the change touches {path}, which this sparse checkout leaves out. "
                "Add its folder with `git sparse-checkout add`."
            )
        before.unread.add(path)
    code = after.sizes(path for path in paths if path.endswith(_CODE))
    if (size := sum(code.values())) > MOST_CODE:
        raise _refusal(f"{size >> 20} MiB of Python", f"{MOST_CODE >> 20} MiB", code)
    for tree in (before, after):
        data = tree.sizes(path for path in paths if not path.endswith(_CODE + _SETTINGS))
        room = MOST_DATA
        for path in sorted(data, key=data.__getitem__):
            if (room := room - data[path]) < 0:
                tree.unread.add(path)


def _refusal(size: str, limit: str, paths: Collection[str]) -> UserError:
    ((folder, _),) = Counter(posixpath.dirname(p).partition("/")[0] for p in paths).most_common(1)
    return UserError(
        f"the change has {size}, and the limit is {limit}. Most is in {folder or '.'}/. Add that "
        "to .gitignore if it is no part of the project, or check the base with `reflexion base`."
    )
