"""Did the tests run this tree's code? An installed copy counts only if its content is the same."""

import posixpath
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.syntax import Module
from pytest_reflexion.observation import Observation

STAMPED_BY_BUILDS = ("_version.py", "version.py", "__version__.py")


def stale(change: Change, run: Observation) -> dict[str, str]:
    """By path, the imported files that differ from the tree's."""
    return {path: file for path, file in run.modules.items() if _differs(change, path, file)}


def executed(change: Change, run: Observation) -> dict[str, set[int]]:
    """The lines that ran, by path, for each file that was measured."""
    lines: dict[str, set[int]] = {}
    for (path, file), numbers in run.lines.executed.items() if run.lines else ():
        if path in change.after and not _differs(change, path, file):
            lines.setdefault(path, set()).update(numbers)
    return lines


def _differs(change: Change, path: str, file: str) -> bool:
    ours = change.repository.root / path
    if file == str(ours) or not path.endswith(".py") or Path(file).resolve() == ours.resolve():
        return False
    if path not in change.after:
        return path in change.before  # the copy still has what the change deleted
    if posixpath.basename(path) in STAMPED_BY_BUILDS and path not in change.by_path:
        return False
    try:
        return Module.decode(path, Path(file).read_bytes()).text != change.after.module(path).text
    except OSError:
        return True
