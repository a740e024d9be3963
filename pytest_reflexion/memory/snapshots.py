"""The state of a tree and its surroundings at one run, kept to compare with a later one."""

import os
import posixpath
import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from pytest_reflexion import environment
from pytest_reflexion.change import tree
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.memory.store import Store
from pytest_reflexion.redact import known_secrets, redact
from pytest_reflexion.state import digest

LARGEST_TEXT = 512 * 1024  # of a larger file, only the name is kept
_MOST_TEXTS = 1000
_MOST_IGNORED = 200
_PRIVATE = re.compile(
    r"\.env(?!\.(example|sample)).*|.*\.(env|pem|key|p12)|id_(rsa|dsa|ecdsa|ed25519)|\.(netrc|pypirc)"
    r"|\.?(secret|credential)s?(\.(?!py$).*)?"
)
_EMPTY_BLOBS = ("e69de29bb2d1", "473a0f4c3be8")  # git's ids for no content: SHA-1 and SHA-256
_BY_PRODUCTS = re.compile(r".*\.(log|db|sqlite3?|xml|html|py[co]|tmp|swp|lock)|(.*/)?\.coverage.*")


@dataclass(frozen=True)
class Snapshot:
    commit: str | None
    files: dict[str, str | None]  # the blobs that differ from that commit's
    variables: dict[str, str]  # short salted hashes: enough to see a change, too little to guess
    packages: dict[str, str]
    ignored: dict[str, str]  # hashed likewise
    folder: str = "."  # where pytest was started

    @cached_property
    def id(self) -> str:
        return digest(asdict(self))[:16]


class Recorded(tree.Tree):
    """A tree as the memory may see it: without secrets, and without private or huge files."""

    store: Store
    secrets: tuple[str, ...]

    def module(self, path: str) -> Module:
        if path not in self._modules:
            kept = self.store.get("text", self.blobs[path]) if path in self else ""
            text = self._text(path) if kept is None else kept
            self._modules[path] = Module(path, redact(text, self.secrets))
        return self._modules[path]

    def withholds(self, path: str | None) -> bool:
        """Is the file there, but its text private, binary, too large or lost?"""
        if path is None or self.blobs[path].startswith(_EMPTY_BLOBS):
            return False
        return not self.module(path).text

    def _lacking(self, path: str) -> bytes:
        return b""  # it was never committed

    def _text(self, path: str) -> str:
        withheld = path in self.unread or _PRIVATE.fullmatch(posixpath.basename(path))
        content = b"" if withheld else self.read(path)
        return Module.decode(path, content).text if len(content) <= LARGEST_TEXT else ""


class Album:
    """The snapshots in a store. Only the text of changed files is kept: git has the rest."""

    def __init__(self, store: Store, change: Change, folder: str) -> None:
        self.store, self._change, self._folder = store, change, folder
        self._trees: dict[str, Recorded] = {}
        self._snapshots: dict[str, Snapshot | None] = {}
        self.tree_now = self._recorded(change.after.blobs, None)
        self.tree_now._contents = change.after._contents  # as read when the run began

    @cached_property
    def now(self) -> Snapshot:
        change = self._change
        salt = change.repository.root.stat().st_ino, str(change.repository.root)
        files = {file.old_path: None for file in change.files if file.old_path}
        return Snapshot(
            change.base.commit,
            files
            | {f.new_path: change.after.blobs[f.new_path] for f in change.files if f.new_path},
            {name: digest(salt, value)[:4] for name, value in environment.variables().items()},
            environment.packages(),
            {path: digest(salt, content)[:4] for path, content in self._ignored().items()},
            self._folder,
        )

    def prepare(self) -> None:
        """Do the slow part of `keep_now` early."""
        self._new_texts()

    def keep_now(self) -> None:
        self.store.put("snapshot", self.now.id, asdict(self.now))
        for blob, text in self._new_texts().items():  # asked again: another run may have tidied
            self.store.put("text", blob, text)

    def get(self, name: str) -> Snapshot | None:
        if name == self.now.id:
            return self.now
        if name not in self._snapshots:
            fields: dict[str, Any] | None = self.store.get("snapshot", name)
            # A commit that was rewritten may have been collected since.
            usable = fields and (
                fields["commit"] in (None, self.now.commit)
                or self._change.repository.commit(fields["commit"])
            )
            self._snapshots[name] = Snapshot(**fields) if fields and usable else None
        return self._snapshots[name]

    def tree(self, snapshot: Snapshot) -> Recorded:
        if snapshot.id == self.now.id:
            return self.tree_now
        if snapshot.id not in self._trees:
            change, same = self._change, snapshot.commit == self._change.base.commit
            under = change.before if same else tree.committed(change.repository, snapshot.commit)
            blobs = {path: blob for path, blob in (under.blobs | snapshot.files).items() if blob}
            self._trees[snapshot.id] = self._recorded(blobs, snapshot.commit or "none")
        return self._trees[snapshot.id]

    def is_like_now(self, name: str) -> bool:
        """The same tree and surroundings, though perhaps seen from another base."""
        if (then := self.get(name)) is None:
            return False
        before, after = ((s.variables, s.packages, s.ignored, s.folder) for s in (then, self.now))
        return before == after and self.tree(then).blobs == self.tree_now.blobs

    def keep_only(self, wanted: set[str]) -> None:
        if unwanted := self.store.keys("snapshot") - wanted:
            self.store.drop("snapshot", unwanted)
            used = {
                b for kept in self.store.all("snapshot").values() for b in kept["files"].values()
            }
            self.store.drop("text", self.store.keys("text") - used)

    def _new_texts(self) -> dict[str, str]:
        known = self.store.keys("text")
        changed = [(path, blob) for path, blob in self.now.files.items() if blob]
        changed.sort(key=lambda pair: not pair[0].endswith(".py"))
        new = [(path, blob) for path, blob in changed[:_MOST_TEXTS] if blob not in known]
        return {blob: self.tree_now.module(path).text for path, blob in new}

    def _recorded(self, blobs: dict[str, str], commit: str | None) -> Recorded:
        recorded = Recorded(self._change.repository, blobs, commit)
        recorded.unread = self._change.after.unread
        recorded.store, recorded.secrets = self.store, known_secrets()
        return recorded

    def _ignored(self) -> dict[str, bytes | int]:
        repository = self._change.repository
        listed = repository.ignored()
        # git lists what is inside a folder that ignores itself, as caches and our own state do.
        folders = tuple(path for path in listed if path.endswith("/"))
        folders += tuple(p.removesuffix(".gitignore") for p in listed if p.endswith("/.gitignore"))
        paths = [p for p in listed if not (p.startswith(folders) or _BY_PRODUCTS.fullmatch(p))]
        found: dict[str, bytes | int] = {}
        for path in paths[:_MOST_IGNORED]:
            file = repository.root / path
            if file.is_file() and os.access(file, os.R_OK):
                size = file.stat().st_size
                found[path] = file.read_bytes() if size < 65536 else size
        return found
