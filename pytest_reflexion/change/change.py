"""The change as a whole. Everything is worked out when first asked for, and once."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache, cached_property

from pytest_reflexion.change import configs, limits, renames
from pytest_reflexion.change.base import Base
from pytest_reflexion.change.diff import ChangedFile, changed_files
from pytest_reflexion.change.roles import Roles
from pytest_reflexion.change.statements import Statement, new_statements
from pytest_reflexion.change.tree import Tree, folders


class Change:
    def __init__(self, base: Base, before: Tree, after: Tree, project: str) -> None:
        self.base, self.before, self.after = base, before, after
        self.repository = after.repository
        self.project = project  # pytest's root folder
        limits.admit(before, after)
        self.files = changed_files(before, after)
        self.roles = Roles(before, after, project, collected=())
        self.origin = cache(self._origin)

    def knowing(self, collected: Collection[str]) -> "Change":
        """The same change, given the files that pytest took tests from."""
        if all(map(self.roles.is_test_side, collected)):
            return self  # as is usual, so nothing need be worked out again
        informed = Change(self.base, self.before, self.after, self.project)
        informed.roles = Roles(self.before, self.after, self.project, collected)
        return informed

    def configs(
        self, tool: str, folder: str | None = None
    ) -> tuple[configs.Config, configs.Config]:
        """A tool's settings on the base, and now."""
        folder = self.project if folder is None else folder
        old = configs.nearest(self.before, tool, self.origin(folder))
        return old, configs.nearest(self.after, tool, folder)

    def _origin(self, folder: str) -> str:
        """Where a folder was on the base: elsewhere, if it was moved as a whole."""
        if not folder or folder in self.after:
            return folder
        if any(path.startswith(f"{folder}/") for path in self.before.blobs):
            return folder
        moves = ((new.removeprefix(folder), old) for old, new in self.new_paths.items())
        origins = Counter(
            f"/{old}".removesuffix(rest)[1:]
            for rest, old in moves
            if rest[:1] == "/" and f"/{old}".endswith(rest)
        )
        origin = max(origins, key=origins.__getitem__, default=folder)
        # A part that is split off, or a file that is moved, leaves the folder where it was.
        left = sum(path.startswith(f"{origin}/") for path in self.after.blobs)
        return origin if left < origins[origin] or origin in folders(folder) else folder

    def carried_along(self, old_path: str) -> str:
        """Where a file of the base would be, had it only moved with its project."""
        origin = self.origin(self.project)
        if origin == self.project or origin not in folders(old_path):
            return old_path
        return f"{self.project}/{old_path.removeprefix(origin).lstrip('/')}"

    @cached_property
    def by_path(self) -> dict[str, ChangedFile]:
        return {file.path: file for file in self.files}

    @cached_property
    def new_paths(self) -> dict[str, str]:
        """Where each changed file of the base is now. One that was deleted keeps its path."""
        return {file.old_path: file.path for file in self.files if file.old_path}

    def old_path(self, path: str) -> str | None:
        """Where a file was on the base. None for one that the change added."""
        return self.by_path[path].old_path if path in self.by_path else path

    @cached_property
    def test_side(self) -> list[ChangedFile]:
        return [file for file in self.files if self._is_test_side(file)]

    @cached_property
    def source(self) -> list[ChangedFile]:
        """The changed Python files that are not test side."""
        return [file for file in self.files if file.is_python and not self._is_test_side(file)]

    @cached_property
    def renames(self) -> renames.Renames:
        return renames.detect(self.source, self.before, self.after)

    @cached_property
    def new_statements(self) -> dict[str, list[Statement]]:
        """By path, for the source."""
        return new_statements(self.source, self.renames)

    @cached_property
    def source_files(self) -> list[str]:
        """All of the tree's source, changed or not."""
        return [path for path in self.after.python_files if not self.roles.is_test_side(path)]

    @cached_property
    def source_names(self) -> set[str]:
        """The functions and classes that the source defines, or did on the base."""
        texts = [self.after.module(path).text for path in self.source_files]
        texts += [file.old.text for file in self.source]
        return {name for text in texts for name in re.findall(r"\b(?:def|class) (\w+)", text)}

    def _is_test_side(self, file: ChangedFile) -> bool:
        """A file that moved keeps the role that it had: the base's promises are about that."""
        return self.roles.is_test_side(file.old.path)
