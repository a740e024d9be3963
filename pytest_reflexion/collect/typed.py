"""What mypy is to check: each changed file under its nearest settings, and its callers."""

import ast
import contextlib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_reflexion.change import configs
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.members import Members, importers, is_monorepo
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.tree import Tree, folders
from pytest_reflexion.errors import UserError

PYTHON = (".py", ".pyi")
_SETTINGS = tuple(configs.SOURCES["mypy"])
_OTHER_CHECKERS = re.compile(r"^\[tool\.(?:pyright|basedpyright|ty|pyrefly|pytype)\b", re.M)
_OTHER_CHECKERS_FILES = ("pyrightconfig.json", "ty.toml", "pyrefly.toml", ".pyre_configuration")


@dataclass(frozen=True)
class Job:
    config: configs.Config
    folder: str
    targets: list[str]  # empty: the settings name them
    is_aside: bool = False  # only for callers in another member, whose environment may not be here


def jobs_for(change: Change) -> list[Job]:
    groups: dict[str | None, tuple[configs.Config, list[ChangedFile]]] = {}
    for file in change.files:
        if file.path.endswith(PYTHON):
            config = configs.nearest(change.after, "mypy", posixpath.dirname(file.path))
            groups.setdefault(config.path, (config, []))[1].append(file)
    touched = set(groups)
    for path in _callers_in_other_members(change):
        with contextlib.suppress(UserError):  # a template's settings
            config = configs.nearest(change.after, "mypy", posixpath.dirname(path))
            caller = ChangedFile(path, path, *[change.after.module(path)] * 2)
            if config.path:
                groups.setdefault(config.path, (config, []))[1].append(caller)
    jobs = []
    for config, files in groups.values():
        is_aside = config.path not in touched and config.folder not in folders(change.project)
        if config.items("files", "packages", "modules"):
            jobs.append(Job(config, config.folder, [], is_aside))
        elif config.path:
            if targets := sorted({t for file in files if (t := _target(file, config, change))}):
                jobs.append(Job(config, config.folder, targets, is_aside))
        else:
            jobs += _lenient_jobs(config, files, change)
    return jobs


def _callers_in_other_members(change: Change) -> Iterator[str]:
    """Files that import a changed package from another, whose settings may be their own."""
    now = change.after
    settings = (path for path in now.blobs if path.endswith(_SETTINGS))
    if is_monorepo(now) and any(b"mypy" in now.read(path) for path in settings):
        members, paths = Members(now, ()), [file.path for file in code_changed(change)]
        roots, names = set(map(now.import_root, paths)), set[str]()
        # A package may pass on what it imports.
        while new := {now.module_name(path).partition(".")[0] for path in paths} - names:
            names |= new
            paths = [
                path
                for path in sorted({path for path, _ in importers(now, new)})
                if (root := now.import_root(path)) not in roots and members.is_proper(root)
                if not change.roles.is_test_side(path)
            ]
            yield from paths


def code_changed(change: Change) -> list[ChangedFile]:
    return change.source + [file for file in change.files if file.path.endswith(".pyi")]


def _target(file: ChangedFile, config: configs.Config, change: Change) -> str | None:
    """Settings that name no files leave us to guess: the whole package, so callers are checked."""
    inside = file.path.removeprefix(config.folder).lstrip("/")
    with contextlib.suppress(re.error):
        if any(re.search(pattern, inside) for pattern in config.items("exclude")):
            return None
    if change.roles.is_test_side(file.path) or change.roles.is_tooling(file.path):
        # Many typed projects leave these untyped. Judge one only if it was written to be checked.
        functions = (file.old if file.old_path else file.new).functions.values()
        typed = bool(functions) and all(function.returns for function in functions)
        return file.new_path if typed else None
    root = change.after.import_root(file.path)
    top = posixpath.join(root, file.path.removeprefix(root).lstrip("/").partition("/")[0])
    is_package = f"{top}/__init__.py" in change.after and top.startswith(config.folder)
    return top if is_package else file.new_path


def _lenient_jobs(config: configs.Config, files: list[ChangedFile], change: Change) -> list[Job]:
    by_root: dict[str, list[str]] = {}
    for file in files:
        if (
            file.new_path
            and not change.roles.is_test_side(file.path)
            and not change.roles.is_tooling(file.path)
            and _has_annotations(file.new)
            and not _has_another_checker(change.after, file.path)
        ):
            by_root.setdefault(change.after.import_root(file.path), []).append(file.path)
    return [Job(config, root, targets) for root, targets in by_root.items()]


def _has_annotations(module: Module) -> bool:
    nodes = ast.walk(module.tree)
    return any(getattr(n, "annotation", None) or getattr(n, "returns", None) for n in nodes)


def _has_another_checker(tree: Tree, path: str) -> bool:
    return any(
        any(posixpath.join(folder, name) in tree for name in _OTHER_CHECKERS_FILES)
        or _OTHER_CHECKERS.search(tree.module(posixpath.join(folder, "pyproject.toml")).text)
        for folder in folders(posixpath.dirname(path))
    )
