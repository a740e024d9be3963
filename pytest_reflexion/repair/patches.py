"""A patch is the new content of each file that it changes."""

import difflib
import hashlib
import io
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pytest_reflexion import process
from pytest_reflexion.change.diff import changed_files
from pytest_reflexion.change.module import encoding_of
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.memory import hunks
from pytest_reflexion.memory.records import Cure

Patch = dict[str, bytes]

_MERGE = ("git", "merge-file", "-p", "--diff3", "--marker-size=41")
_LINES = rb"((?:(?![<|=>]{41}).*\n)*)"
_BOTH_ADD = re.compile(rb"(?m)^<{41}.*\n%b\|{41}.*\n={41}.*\n%b>{41}.*\n" % (_LINES, _LINES))


def applied(tree: Tree, patch: Patch) -> Tree:
    """In memory alone."""
    blobs = tree.blobs | {path: hashlib.sha256(new).hexdigest() for path, new in patch.items()}
    return tree.with_contents(blobs, patch)


def encoded(text: str, original: bytes) -> bytes:
    """In the original's encoding. Every line that stays keeps its own line ending."""
    encoding = encoding_of(original)
    old = io.StringIO(original.decode(encoding), newline="").readlines()
    newline = "\r\n" if original.count(b"\r\n") * 2 > original.count(b"\n") else "\n"
    new = [line.replace("\n", newline) for line in io.StringIO(text).readlines()]
    before, after = ([line.rstrip("\r\n") for line in lines] for lines in (old, new))
    for first, start, size in difflib.SequenceMatcher(None, before, after).get_matching_blocks():
        for offset in range(size):
            if old[first + offset].endswith(("\n", "\r")):
                new[start + offset] = old[first + offset]
    return "".join(new).encode(encoding)


def combined(tree: Tree, ours: Patch, theirs: Patch, ancestor: Patch) -> Patch | None:
    """Two patches that each grew from `ancestor`. None where they edit the same lines."""
    result, common = dict(ours), applied(tree, ancestor)
    for path, content in theirs.items():
        versions = [ours.get(path, common.read(path)), common.read(path), content]
        with tempfile.TemporaryDirectory() as folder:
            for name, version in enumerate(versions):
                Path(folder, str(name)).write_bytes(version)
            merge = process.run([*_MERGE, "0", "1", "2"], Path(folder))
        # Two additions in one place, as of new functions at the end, simply follow each other.
        result[path], additions = _BOTH_ADD.subn(rb"\1\2", merge.stdout)
        if merge.status != additions:  # its status is the number of conflicts
            return None
    return result


def as_cure(before: Tree, after: Tree) -> Cure:
    files = changed_files(before, after)
    return Cure([hunk for file in files for hunk in hunks.cut(file, lambda *_: True)])


def unified(tree: Tree, patch: Patch) -> bytes:
    """As `git apply` reads it."""
    return b"".join(line for path in sorted(patch) for line in _diff(tree, path, patch[path]))


def _diff(tree: Tree, path: str, new: bytes) -> Iterator[bytes]:
    name = os.fsencode(path) + b"\t" * (" " in path)
    sides = (io.BytesIO(content).readlines() for content in (tree.read(path), new))
    old_name = b"a/" + name if path in tree else b"/dev/null"
    for line in difflib.diff_bytes(
        difflib.unified_diff, next(sides), next(sides), old_name, b"b/" + name
    ):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
