"""Did the tests run this tree's code? An installed copy counts only if its content is the same."""

import filecmp
import posixpath
from collections.abc import Iterator
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.tree import folders
from pytest_reflexion.collect import bytecode
from pytest_reflexion.observation import Observation

STAMPED_BY_BUILDS = ("_version.py", "version.py", "__version__.py")
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90")


def stale(change: Change, run: Observation) -> dict[str, str]:
    """By path, the files that the tests used in place of the tree's, and that differ from them."""
    found = {path: file for path, file in run.modules.items() if _differs(change, path, file)}
    ran = {*run.modules, *(run.lines.in_children if run.lines else ())}
    return found | dict(_stale_data(change, run)) | bytecode.drop_stale(change, ran)


def unbuilt(change: Change, run: Observation) -> list[str]:
    """Changed files of compiled languages that are newer than each of the project's extensions."""
    extensions = [Path(file) for file in run.modules.values() if file.endswith((".so", ".pyd"))]
    times = [file.stat().st_mtime for file in extensions if file.exists()]
    roles = change.roles
    return [
        path
        for file in (change.files if times else ())
        if (path := file.new_path) and path.endswith(_COMPILED)
        if not (roles.in_test_folder(path) or roles.is_tooling(path))
        if (source := change.repository.root / path).exists()
        and source.stat().st_mtime > max(times)
    ]


def executed(change: Change, run: Observation) -> dict[str, set[int]]:
    """The lines that ran, by path, for each file that was measured."""
    lines: dict[str, set[int]] = {}
    for (path, file), numbers in run.lines.executed.items() if run.lines else ():
        if path in change.after and not _differs(change, path, file):
            for name in (path, *_linked_to(change.repository.root, path)):
                lines.setdefault(name, set()).update(numbers)
    return lines


def _linked_to(root: Path, path: str) -> Iterator[str]:
    if (root / path).is_symlink() and (real := (root / path).resolve()).is_relative_to(root):
        yield real.relative_to(root).as_posix()


def _stale_data(change: Change, run: Observation) -> Iterator[tuple[str, str]]:
    """The changed files that an installed package holds too, as they were before."""
    root = change.repository.root
    copies = {
        posixpath.dirname(path): Path(file).parent
        for path, file in run.modules.items()
        if path.endswith("/__init__.py") and file != str(root / path)
    }
    for path in (file.path for file in change.files if not file.is_python):
        for package in copies.keys() & folders(path):
            copy = copies[package] / path.removeprefix(f"{package}/")
            if copy.is_file() and not (
                path in change.after and filecmp.cmp(copy, root / path, shallow=False)
            ):
                yield path, str(copy)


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
