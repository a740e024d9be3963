"""Put a fix in place: wholly or not at all, and only inside the repository."""

import io
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from pytest_reflexion.change.module import LARGE_FILE, Module, encoding_of, parse
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.errors import UserError
from pytest_reflexion.memory import standing
from pytest_reflexion.memory.records import Cure, Hunk
from pytest_reflexion.memory.standing import Standing
from pytest_reflexion.state import FOLDER, TEAM_FOLDER

_LINE_END = re.compile(r"\r\n?|\n")
Files = dict[str, bytes | None]  # the new contents; None deletes


class Misfit(UserError):
    def __init__(self, path: str, why: str) -> None:
        advice = "Nothing was changed; make the edit by hand."
        super().__init__(f"this fix no longer fits {path}: {why}. {advice}")


def plan(cure: Cure, tree: Tree) -> Files:
    if cure.is_redacted:
        raise UserError(
            "a secret was removed from this fix, so it cannot be applied. Make the edit by hand."
        )
    root = tree.repository.root
    by_file: dict[str, list[Hunk]] = {}
    for hunk in cure.hunks:
        require_inside(root, hunk.path)
        path, now = standing.locate(hunk, tree)
        require_inside(root, path)
        if hunk.whole_file and now is Standing.DIVERGED:
            raise Misfit(path, "another file now has what it held")
        if now is not Standing.IN_PLACE:
            by_file.setdefault(path, []).append(hunk)
    return {path: _new_content(path, edits, tree) for path, edits in by_file.items()}


def write(root: Path, files: Files) -> None:
    """Every new content is on disk before the first file is replaced."""
    drafts: dict[Path, Path] = {}
    originals = {path: _content(root / path) for path in files}
    try:
        for path, content in files.items():
            if content is not None:
                file = root / path
                file.parent.mkdir(parents=True, exist_ok=True)
                drafts[file] = file.with_name(f".{file.name}.reflexion")
                drafts[file].unlink(missing_ok=True)
                drafts[file].write_bytes(content)
                with suppress(FileNotFoundError):
                    shutil.copymode(file, drafts[file])
        try:
            for path, content in files.items():
                if content is None:
                    (root / path).unlink()
                else:
                    drafts[root / path].replace(root / path)
        except BaseException:
            for path, content in originals.items():
                if content is None:
                    (root / path).unlink(missing_ok=True)
                elif _content(root / path) != content:
                    (root / path).write_bytes(content)
            raise
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def require_inside(root: Path, path: str) -> None:
    file = root / path
    # Some file systems ignore case, and dots and spaces at the end of a name.
    parts = {part.lower().rstrip(". ") for part in Path(path).parts}
    if "\0" in path or parts & {".git", FOLDER, TEAM_FOLDER} or not file.is_relative_to(root):
        why = "is not a file of the project"
    elif Path(os.path.realpath(file)) != file or os.path.islink(file):  # noqa: PTH114 (never raises)
        why = "is reached through a link or `..`"
    else:
        return
    raise UserError(f"this fix writes to {path}, which {why}. Nothing was changed.")


def _new_content(path: str, edits: list[Hunk], tree: Tree) -> bytes | None:
    file, first = tree.repository.root / path, edits[0]
    if first.whole_file and first.added:
        if file.exists() or tree.repository.run("check-ignore", "-q", "--", path).status == 0:
            raise Misfit(path, "that path is taken, or git ignores it")
        return "".join(f"{line}\n" for line in first.added).encode()
    if path not in tree:
        raise Misfit(path, "the file is gone")
    if len(content := tree.read(path)) >= LARGE_FILE:
        raise Misfit(path, "it has grown past 4 MiB")
    try:
        encoding = encoding_of(content)
        text = content.decode(encoding)
    except (SyntaxError, UnicodeError) as error:
        raise Misfit(path, "its encoding is unknown") from error
    if first.whole_file:
        if text.split() != "\n".join(first.removed).split():
            raise Misfit(path, "the file that it deletes has changed")
        return None
    try:
        return patched(path, text, edits).encode(encoding)
    except UnicodeError as error:
        raise Misfit(path, f"it has characters that {encoding} lacks") from error


def patched(path: str, text: str, edits: list[Hunk]) -> str:
    """Every line that stays keeps its own line ending."""
    newline = max(("\n", "\r\n", "\r"), key=_LINE_END.findall(text).count)
    lacking = newline if text and not text.endswith(("\n", "\r")) else ""
    module = Module(path, _LINE_END.sub("\n", text))
    lines = io.StringIO(text + lacking, newline="").readlines()
    spans = [(_span(hunk, module), hunk) for hunk in edits]
    result, done = [], 0
    for span, hunk in sorted(spans, key=lambda pair: (pair[0].start, pair[0].stop)):
        if span.start < done:
            raise Misfit(path, "two of its parts fall on the same lines")
        result += [*lines[done : span.start], *(line + newline for line in hunk.added)]
        done = span.stop
    new = "".join([*result, *lines[done:]]).removesuffix(lacking)
    if module.syntax and not parse(new):
        raise Misfit(path, "the result would not be valid Python")
    return new


def _span(hunk: Hunk, module: Module) -> range:
    if (span := standing.place(hunk, module)) is None:
        sought = next(filter(None, map(str.strip, hunk.removed + hunk.above + hunk.below)), "")
        where = f"in {hunk.scope}" if hunk.scope else "there"
        raise Misfit(module.path, f"`{sought}` is not {where}, or not in one place only")
    return span
