"""Read-only access to a repository. Nothing here writes to `.git`."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from pytest_reflexion import process
from pytest_reflexion.errors import UserError
from pytest_reflexion.state import State

Variables = dict[str, str] | None


# Above the threshold a file is streamed, and not held whole. git would compress it to hash it.
_SETTINGS: tuple[str, ...] = ("-c", "core.bigFileThreshold=4m", "-c", "pack.compression=0")
# No setting of the user's may hide an edit, nor run a hook.
_SETTINGS += ("-c", "core.fsmonitor=false", "-c", "core.trustctime=true")
_SETTINGS += ("-c", "core.checkStat=default", "-c", f"core.hooksPath={os.devnull}")


class Repository:
    def __init__(self, root: Path) -> None:
        if not shutil.which("git"):
            raise UserError("git was not found, and the change is read with it. Install git.")
        self.root = root
        self.state = State(root)
        self.exists = (root / ".git").exists()
        self._env = {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
        if not self.exists:
            # An empty stand-in lets git list the files of a plain folder, .gitignore and all.
            stand_in = self.state.folder / "empty.git"
            self.state.prepare()
            if not stand_in.exists():
                process.run(["git", "init", "-q", "--bare", "--template=", str(stand_in)], root)
            self._env |= {"GIT_DIR": str(stand_in), "GIT_WORK_TREE": str(root)}

    def run(self, *args: str, stdin: bytes = b"", env: Variables = None) -> process.Result:
        command = ["git", *_SETTINGS, *args]
        return process.run(command, self.root, stdin=stdin, env=self._env | (env or {}))

    def output(self, *args: str, stdin: bytes = b"", env: Variables = None) -> bytes:
        result = self.run(*args, stdin=stdin, env=env)
        if b"dubious ownership" in result.stderr:
            raise UserError(
                "git does not trust this repository, since another user owns it. If you do, run: "
                f"git config --global --add safe.directory {self.root}"
            )
        if result.status != 0:
            raise UserError(
                f"`git {args[0]}` failed: {result.last_words(1)}. Check that `git status` works."
            )
        return result.stdout

    def records(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.output(*args)).split("\0")[:-1]

    def answer(self, *args: str) -> str | None:
        """The output of a query that may have none."""
        result = self.run(*args)
        if result.status is None or result.status < 0:  # "no commit" would make everything new
            raise UserError(
                f"`git {args[0]}` gave no answer: {result.last_words(1) or 'it was killed'}."
            )
        return result.text.strip() if result.status == 0 else None

    def commit(self, ref: str) -> str | None:
        return self.answer("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")

    def merging(self) -> str | None:
        """The commit that is being merged in."""
        git = self.root / ".git"
        return (
            None
            if git.is_dir() and not (git / "MERGE_HEAD").exists()
            else self.commit("MERGE_HEAD")
        )

    def branch(self) -> str | None:
        # Not --short, which says "heads/main" once a tag has the same name.
        ref = self.answer("symbolic-ref", "-q", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def ignored(self) -> list[str]:
        """A folder that is ignored whole is one entry, with a slash at its end."""
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return self.records(*listing)

    def is_shallow(self) -> bool:
        return self.answer("rev-parse", "--is-shallow-repository") == "true"

    def sizes(self, ids: list[str]) -> list[int]:
        """0 for an object that is missing."""
        listing = "".join(f"{name}\n" for name in ids).encode()
        lines = self.output("cat-file", "--batch-check", stdin=listing).splitlines() if ids else []
        return [int(size) if size.isdigit() else 0 for *_, size in map(bytes.split, lines)]

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Read objects by id or `REV:path`. Missing ones are left out."""
        names = list(names)
        if not names:
            return {}
        stream = self.output("cat-file", "--batch", stdin=os.fsencode("\n".join(names) + "\n"))
        found, position = {}, 0
        for name in names:
            start = stream.index(b"\n", position) + 1
            size = stream[position:start].split()[-1]
            position = start
            if size.isdigit():
                found[name] = stream[start : start + int(size)]
                position += int(size) + 1
        return found
