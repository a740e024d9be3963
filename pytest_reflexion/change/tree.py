"""A set of files known by their content: a commit, or the working tree as it is now."""

import hashlib
import os
import posixpath
import stat
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pytest_reflexion.change.git import Repository
from pytest_reflexion.change.module import LARGE_FILE, Module
from pytest_reflexion.errors import UserError
from pytest_reflexion.state import FOLDER, TEAM_FOLDER

_WORTH_REMEMBERING = 2**15  # bytes; a smaller file is hashed as quickly as its hash is looked up
SUBMODULE = "160000"
_OURS = (f"{FOLDER}/", f"{TEAM_FOLDER}/")
# Left by Python and its tools, whether or not the project remembered to ignore them.
CLUTTER = (
    "__pycache__",
    "*.egg-info",
    ".coverage",
    ".coverage.*",
    ".hypothesis",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    "site-packages",
    "node_modules",
    FOLDER,
)


@dataclass
class Tree:
    repository: Repository
    blobs: dict[str, str]  # git's object id for each path
    commit: str | None = None  # None: the files are on disk
    untracked: frozenset[str] = frozenset()
    submodules: frozenset[str] = frozenset()
    absent: frozenset[str] = frozenset()  # left out of a sparse checkout
    unread: set[str] = field(default_factory=set)  # data that counts as having no text
    taken: float = field(default_factory=time.time)
    _contents: dict[str, bytes] = field(default_factory=dict)
    _modules: dict[str, Module] = field(default_factory=dict)
    _hashes: dict[frozenset[str], str] = field(default_factory=dict, init=False)

    def __contains__(self, path: str) -> bool:
        return path in self.blobs

    def hash(self, without: Collection[str] = ()) -> str:
        key = frozenset(path for path in without if path in self.blobs)
        if key not in self._hashes:
            listing = [f"{p}\0{self.blobs[p]}\0" for p in sorted(self.blobs) if p not in key]
            self._hashes[key] = hashlib.sha256(os.fsencode("".join(listing))).hexdigest()[:40]
        return self._hashes[key]

    def differences(self, other: "Tree") -> set[str]:
        return {path for path, _ in self.blobs.items() ^ other.blobs.items()}

    def sizes(self, paths: Iterable[str]) -> dict[str, int]:
        present = [path for path in paths if path in self.blobs]
        if self.commit:
            found = self.repository.sizes([self.blobs[path] for path in present])
            return dict(zip(present, found, strict=True))
        return {path: _size(self.repository.root / path) for path in present}

    def is_untouched(self, paths: Iterable[str]) -> bool:
        """Has none of these been written to since this tree was taken?"""
        try:
            times = ((self.repository.root / path).stat() for path in paths)
            return all(max(each.st_mtime, each.st_ctime) < self.taken for each in times)
        except OSError:
            return False

    @cached_property
    def python_files(self) -> list[str]:
        return sorted(path for path in self.blobs if path.endswith(".py"))

    def load(self, paths: Iterable[str]) -> None:
        """Read many files at once, and keep them as they are now."""
        wanted = [path for path in paths if path in self.blobs and path not in self._contents]
        if self.commit:
            found = self.repository.blobs(self.blobs[path] for path in wanted)
            for path in wanted:
                content = found.get(self.blobs[path])
                self._contents[path] = self._lacking(path) if content is None else content
        else:
            self._contents |= {path: _read(self.repository.root / path) for path in wanted}

    def _lacking(self, path: str) -> bytes:
        """Taken for empty, a test that git has lost would promise nothing."""
        if path in self.submodules:
            return b""
        raise UserError(f"git cannot read {path} as it was committed. Run `git fsck`.")

    def read(self, path: str) -> bytes:
        self.load([path])
        return self._contents.get(path, b"")

    def with_contents(self, blobs: dict[str, str], contents: dict[str, bytes]) -> "Tree":
        """This tree, with some files as they would be after an edit."""
        parsed = {path: module for path, module in self._modules.items() if path not in contents}
        return replace(self, blobs=blobs, _contents=self._contents | contents, _modules=parsed)

    def module(self, path: str) -> Module:
        """The file's text and syntax; empty where the file is absent, binary or unread."""
        if path not in self._modules:
            content = b"" if path in self.unread else self.read(path)
            self._modules[path] = Module.decode(path, content)
        return self._modules[path]

    def import_root(self, path: str) -> str:
        """The folder that must be on `sys.path` for this file to be imported."""
        above = folders(posixpath.dirname(path))
        packages = [folder for folder in above if folder and f"{folder}/__init__.py" in self]
        sources = [folder for folder in above if posixpath.basename(folder) == "src"]
        if packages:
            outermost = packages[-1]
            return next(
                (s for s in sources if len(s) < len(outermost)), posixpath.dirname(outermost)
            )
        return sources[0] if sources else ""

    def module_name(self, path: str) -> str:
        inside = posixpath.splitext(path)[0].removeprefix(self.import_root(path)).lstrip("/")
        return inside.removesuffix("/__init__").replace("/", ".")


def folders(folder: str) -> list[str]:
    """A folder and those above it, ending with the root, which is ""."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


def committed(repository: Repository, commit: str | None) -> Tree:
    blobs, submodules = {}, set()
    for record in repository.records("ls-tree", "-r", "-z", commit) if commit else []:
        about, _, path = record.partition("\t")
        if _is_judged(path):
            blobs[path] = about.rpartition(" ")[2]
        if about.startswith(SUBMODULE):
            submodules.add(path)
    return Tree(repository, blobs, commit, submodules=frozenset(submodules))


def working(repository: Repository) -> Tree:
    """Tracked and untracked files that git does not ignore, staged or not."""
    blobs, doubtful, untracked, absent, taken = {}, set(), set(), set(), time.time()
    excludes = (f"--exclude={pattern}" for pattern in CLUTTER)
    listing = ("ls-files", "-z", "-v", "--stage", "-m", "-o", "--exclude-standard", *excludes)
    for record in repository.records(*listing):
        if record[0] == "?":
            untracked.add(record[2:])
            continue
        about, _, path = record.partition("\t")
        tag, mode, blobs[path], _ = about.split()
        # Any other tag is an edit, or a mark that tells git not to look for one.
        if tag in "Ss" and not os.path.lexists(repository.root / path):
            absent.add(path)
        elif mode == SUBMODULE or tag != "H":
            doubtful.add(path)
    environments = tuple(
        path.removesuffix("pyvenv.cfg") for path in untracked if path.endswith("/pyvenv.cfg")
    )
    # A trailing slash marks a nested repository or worktree.
    untracked = {p for p in untracked if not p.endswith("/") and not p.startswith(environments)}
    for path, blob in _hash(repository, doubtful | untracked, blobs).items():
        if blob:
            blobs[path] = blob
        else:
            blobs.pop(path, None)
    blobs = {path: blob for path, blob in blobs.items() if _is_judged(path)}
    unknown_to_git = frozenset(untracked & blobs.keys())
    return Tree(repository, blobs, None, unknown_to_git, absent=frozenset(absent), taken=taken)


def _is_judged(path: str) -> bool:
    """What every run rewrites stays out, even after a careless `git add -A`."""
    if not (path.endswith((".pyc", ".coverage")) or path[0] == "."):
        return True
    compiled = path.endswith(".pyc") and "__pycache__/" in path
    return not (compiled or path.rpartition("/")[2] == ".coverage" or path.startswith(_OURS))


def _hash(repository: Repository, paths: set[str], index: dict[str, str]) -> dict[str, str | None]:
    """Hash as git would, line-ending conversion included. None stands for a file that is gone."""
    known = repository.state.cached("hashes") or {}
    found: dict[str, str | None] = dict.fromkeys(paths)
    stamps, pending = {}, []
    for path in paths:
        file = repository.root / path
        try:
            status = file.lstat()
        except OSError:
            continue
        if stat.S_ISLNK(status.st_mode):
            target = os.readlink(bytes(file))  # noqa: PTH115 (pathlib would normalise it)
            found[path] = repository.output("hash-object", "--stdin", stdin=target).decode().strip()
        elif stat.S_ISDIR(status.st_mode):
            found[path] = (
                _submodule(file) if (file / ".git").exists() else _unfilled(file, index, path)
            )
        elif stat.S_ISREG(status.st_mode):
            stamp = f"{path}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            # A file written just now could change again within the same tick of the clock.
            if status.st_size > _WORTH_REMEMBERING and time.time() - status.st_ctime > 2:
                stamps[path] = stamp
            if stamp in known:
                found[path] = known[stamp]
            else:
                pending.append(path)
    if pending:
        quoted = (p.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for p in pending)
        names = os.fsencode("".join(f'"{path}"\n' for path in quoted))
        ids = repository.output("hash-object", "--stdin-paths", stdin=names).decode().split()
        found.update(zip(pending, ids, strict=True))
    if stamps.keys() & set(pending):
        repository.state.keep("hashes", {stamp: found[p] for p, stamp in stamps.items()})
    return found


def _unfilled(folder: Path, index: dict[str, str], path: str) -> str | None:
    """An empty folder is a submodule that was never fetched; a full one replaced a file."""
    return None if any(folder.iterdir()) else index.get(path)


def _submodule(folder: Path) -> str:
    inner = Repository(folder)
    head = inner.commit("HEAD")
    now = working(inner)
    return head if head and now.blobs == committed(inner, head).blobs else now.hash()


def _size(file: Path) -> int:
    try:
        return file.lstat().st_size
    except OSError:
        return 0


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(LARGE_FILE)
    except OSError:
        return b""
