"""What a repair may write to: the project's source, and nothing else."""

import posixpath
import sys
from fnmatch import fnmatchcase
from importlib.machinery import PathFinder
from pathlib import Path

from pytest_reflexion.change import configs
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import LARGE_FILE
from pytest_reflexion.change.tree import CLUTTER
from pytest_reflexion.errors import UserError
from pytest_reflexion.memory.patch import require_inside

# Settings in all but name, and files that Python or a checker would load without being asked.
_SETTINGS = (
    *configs.FILE_NAMES,
    *CLUTTER,
    *(".*", "setup.py", "noxfile.py", "conftest.py", "*customize.py", "*.pth", "*.pyi"),
    *("*.lock", "requirements*", "Makefile", "justfile", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
    *("CODEOWNERS", "pyrightconfig.json", "ty.toml", "*.dist-info"),
)


def objection(path: str, change: Change) -> str | None:
    """Why this file is not to be edited."""
    root, tree, roles = change.repository.root, change.after, change.roles
    if posixpath.normpath(path) != path or not path.isprintable() or set(path) & set('\\:"'):
        return "is not a plain path inside the repository"
    try:
        require_inside(root, path)
    except (UserError, OSError):
        return "is not a file of the project"
    if any(
        fnmatchcase(part.lower(), name.lower()) for part in path.split("/") for name in _SETTINGS
    ):
        return "holds settings"
    if path in tree:
        if roles.is_test_side(path):
            return "belongs to the tests"
        if not (path.endswith(".py") or roles.is_read_by_source(path)):
            return "is data that the source does not name, and a test may"
        is_text = (root / path).is_file() and b"\0" not in tree.read(path)
        return None if is_text and (root / path).stat().st_size < LARGE_FILE else "is not text"
    if roles.looks_like_test_module(path) or roles.in_test_folder(path):
        return "would belong to the tests"
    is_blocked = any(parent.is_file() for parent in (root / path).parents)
    if (
        is_blocked
        or (root / path).exists()
        or change.repository.run("check-ignore", "-q", "--", path).status != 1
    ):
        return "is taken, or ignored by git"
    if not path.endswith(".py"):
        return "would be new, and is not Python"
    return "would hide an installed module" if _shadows(path, change) else None


def _shadows(path: str, change: Change) -> bool:
    """A new pytest.py beside the tests would be run in place of pytest."""
    tree = change.after
    names = {tree.module_name(path).partition(".")[0]}
    names.add(path.removeprefix(change.project).lstrip("/").partition("/")[0].removesuffix(".py"))
    names -= {tree.module_name(other).partition(".")[0] for other in tree.python_files}
    installed = [entry for entry in sys.path if Path(entry).name.endswith("-packages")]
    return any(n in sys.stdlib_module_names or PathFinder.find_spec(n, installed) for n in names)
