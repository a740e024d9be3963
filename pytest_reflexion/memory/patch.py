"""Put a fix in place: wholly or not at all, and only inside the repository."""

import io
import shutil
import tokenize
from contextlib import suppress
from pathlib import Path

from pytest_reflexion.change.syntax import parse
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.errors import UserError
from pytest_reflexion.memory import hunks
from pytest_reflexion.memory.hunks import Standing
from pytest_reflexion.memory.records import Cure, Hunk
from pytest_reflexion.state import FOLDER, TEAM_FOLDER

Files = dict[str, bytes | None]  # the new contents; None deletes


def plan(cure: Cure, tree: Tree) -> Files:
    if cure.is_redacted:
        raise UserError(
            "a secret was removed from this fix, so it cannot be applied. Make the edit by hand."
        )
    root = tree.repository.root
    by_file: dict[str, list[Hunk]] = {}
    for hunk in cure.hunks:
        _require_inside(root, hunk.path)
        path, standing = hunks.locate(hunk, tree)
        _require_inside(root, path)
        if standing is not Standing.IN_PLACE:
            by_file.setdefault(path, []).append(hunk)
    return {path: _patched(root, path, edits, tree) for path, edits in by_file.items()}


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


def _require_inside(root: Path, path: str) -> None:
    file = root / path
    guarded = {".git", FOLDER, TEAM_FOLDER} & {
        part.lower().rstrip(". ") for part in file.parts[len(root.parts) :]
    }
    if "\0" in path or guarded or file.resolve() != file or not file.is_relative_to(root):
        raise UserError(
            f"this fix writes to {path}, which is not a file of the project. Nothing was changed."
        )


def _patched(root: Path, path: str, edits: list[Hunk], tree: Tree) -> bytes | None:
    def misfit(why: str) -> UserError:
        return UserError(
            f"this fix no longer fits {path}: {why}. Nothing was changed; make the edit by hand."
        )

    if edits[0].whole_file and edits[0].added:
        if (root / path).exists() or tree.repository.run(
            "check-ignore", "-q", "--", path
        ).status == 0:
            raise misfit("that path is taken, or git ignores it")
        return ("\n".join(edits[0].added) + "\n").encode()
    if path not in tree:
        raise misfit("the file is gone")
    content = (root / path).read_bytes()
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
        text = content.decode(encoding)
    except (SyntaxError, UnicodeError) as error:
        raise misfit("its encoding is unknown") from error
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.split(newline)
    if edits[0].whole_file:
        if text.split() != "\n".join(edits[0].removed).split():
            raise misfit("the file that it deletes has changed")
        return None
    for hunk in edits:
        if (patched := hunks.apply(hunk, lines)) is None:
            sought = next(
                (x.strip() for x in hunk.removed + hunk.above + hunk.below if x.strip()), ""
            )
            raise misfit(f"`{sought}` is not there, or not in one place only")
        lines = patched
    if path.endswith(".py") and parse(text) and not parse("\n".join(lines)):
        raise misfit("the result would not be valid Python")
    try:
        return newline.join(lines).encode(encoding)
    except UnicodeError as error:
        raise misfit(f"it has characters that {encoding} lacks") from error
