"""Throw-away copies of a tree. Files are copied, never linked: tests write through links."""

import os
import posixpath
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from pytest_reflexion.change.git import Repository
from pytest_reflexion.change.tree import CLUTTER, Tree

LARGEST_COPY = 100 * 2**20  # of an untracked file, or an ignored file or folder
MOST_COPIED = 256 * 2**20  # of the untracked ones together, and again of the ignored ones
_NEVER_COPIED = (*(name for name in CLUTTER if name != "*.egg-info"), ".git")


def build(
    tree: Tree, root: Path, overlay: Mapping[str, bytes | None], *, history: bool = True
) -> None:
    """Lay out a tree as a checkout of its own, with the ignored files that it needs to run."""
    if not root.exists():
        prepare(tree, root, history=history)
    copy_ignored(tree.repository, root)
    lay(root, overlay)


def prepare(tree: Tree, root: Path, *, history: bool = True) -> None:
    """The part that can be done while tests run, since they do not write to it."""
    repository = tree.repository
    root.mkdir(parents=True)
    if head := history and repository.exists and (tree.commit or repository.commit("HEAD")):
        clone = ("clone", "-q", "--shared", "--no-checkout", "--template=")
        repository.run(*clone, str(repository.root), str(root))
        repository.run("-C", str(root), "update-ref", "--no-deref", "HEAD", head)
        repository.run("-C", str(root), "read-tree", head)
    if tree.commit:
        export(tree, root)
    else:
        for path in [
            *tree.blobs.keys() - tree.untracked,
            *_that_fit(tree.untracked, repository, root),
        ]:
            _copy(repository.root, path, root)
        for path in tree.python_files:  # a copy keeps its time, so its bytecode stays valid
            if (repository.root / _bytecode(path)).is_file():
                _copy(repository.root, _bytecode(path), root)


def export(tree: Tree, root: Path) -> None:
    """Write out a commit. `git archive` would drop the files marked export-ignore."""
    root.mkdir(parents=True, exist_ok=True)
    _check_out(tree, root, "--all")
    for path in tree.submodules:
        _copy(tree.repository.root, path, root)


def as_checked_out(tree: Tree, paths: list[str]) -> dict[str, bytes]:
    """A commit's files as tests meet them: with their line endings, and out of Git LFS."""
    if not paths:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "tree")
        _check_out(tree, root, "--stdin", "-z", stdin=os.fsencode("\0".join(paths)))
        files = {path: root / path for path in paths}
        return {p: f.read_bytes() for p, f in files.items() if f.is_file() and not f.is_symlink()}


def _check_out(tree: Tree, root: Path, *which: str, stdin: bytes = b"") -> None:
    if tree.commit:
        git, index = tree.repository.output, {"GIT_INDEX_FILE": f"{root}.index"}
        git("read-tree", tree.commit, env=index)
        git("checkout-index", "-f", f"--prefix={root}{os.sep}", *which, stdin=stdin, env=index)


def copy_ignored(repository: Repository, root: Path) -> None:
    """Build products and local settings; not environments, caches or very large data."""
    # An ignored conftest is no part of any base, and could silence the replay as well.
    wanted = [
        path.rstrip("/")
        for path in repository.ignored()
        if not (path.endswith("conftest.py") or (root / path).is_file())
    ]
    for path in _that_fit(wanted, repository, root):
        _copy(repository.root, path, root)


def lay(root: Path, files: Mapping[str, bytes | None]) -> None:
    """Write these files over the tree. None removes one."""
    for path in files:
        file = root / path
        if file.parent.resolve().is_relative_to(root) and not file.is_dir():
            file.unlink(missing_ok=True)
            (root / _bytecode(path)).unlink(missing_ok=True)
    for path, content in files.items():
        file = root / path
        if content is not None and file.parent.resolve().is_relative_to(root):
            if file.is_dir():
                shutil.rmtree(file)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)


def _bytecode(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.join(
        folder, "__pycache__", f"{name.removesuffix('.py')}.{sys.implementation.cache_tag}.pyc"
    )


def _is_wanted(file: Path) -> bool:
    if any(fnmatchcase(file.name, pattern) for pattern in _NEVER_COPIED):
        return False
    return not ((file / "pyvenv.cfg").exists() or (file / "conda-meta").exists())


def _that_fit(paths: Iterable[str], repository: Repository, root: Path) -> Iterator[str]:
    """Of what git does not track, the smallest first, in no more than half of the free space."""
    room = min(MOST_COPIED, shutil.disk_usage(root).free // 2)
    sizes = {p: _size(file) for p in paths if _is_wanted(file := repository.root / p)}
    for path in sorted(sizes, key=lambda path: (not path.endswith(".py"), sizes[path])):
        room -= sizes[path]
        if path.endswith(".py") or (room >= 0 and sizes[path] <= LARGEST_COPY):
            yield path


def _size(top: Path) -> int:
    """Counted no further than it takes to pass the limit."""
    pending, size = [top], 0
    while pending and size <= LARGEST_COPY:
        file = pending.pop()
        with suppress(OSError):
            size += max(file.lstat().st_size, 4096)
            if file.is_dir() and not file.is_symlink():
                pending += filter(_is_wanted, file.iterdir())
    return size


def _copy(source_root: Path, path: str, root: Path) -> None:
    source, target = source_root / path, root / path
    # Gone since the listing, left out of a sparse checkout, or a link that was listed twice.
    with suppress(FileNotFoundError, PermissionError, FileExistsError):
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink():
            # Where it leads into the tree, it must lead into the copy.
            aim = source.resolve()
            inside = aim.is_relative_to(source_root)
            aim_here = root / aim.relative_to(source_root) if inside else aim
            target.symlink_to(aim_here, target_is_directory=aim.is_dir())
        elif source.is_dir():
            for child in source.iterdir():
                if _is_wanted(child):
                    _copy(source_root, f"{path}/{child.name}", root)
        elif source.is_file():
            shutil.copy2(source, target)
