"""Find a running file's place in the tree, even when an installed copy of it is what runs."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType

_NOT_SHIPPED = {"test", "tests", "testing", "docs", "examples", "conftest", "setup", "benchmarks"}
_INSTALLED = {"site-packages", "dist-packages"}


class Locator:
    def __init__(self, root: Path, project: Path) -> None:
        self.root = root
        self.packages = dict(_top_level(root, project))  # name -> where the tree keeps it
        self.relative = cache(self._relative)
        self._real_folder = cache(lambda folder: Path(folder).resolve())

    def loaded(self) -> dict[str, str]:
        """The project's imported modules: their paths in the tree, and the files that ran."""
        return {
            path: file
            for name, file in imported_files().items()
            if name.partition(".")[0] in self.packages or "-packages" not in file
            if (path := self.relative(file))
        }

    def _relative(self, file: str) -> str | None:
        if file.startswith("<"):
            return None
        folder, name = os.path.split(file)
        parts = (*self._real_folder(folder).parts, name)
        inside = parts[len(self.root.parts) :]
        if parts[: len(self.root.parts)] == self.root.parts and not _INSTALLED.intersection(inside):
            return "/".join(inside)
        for index, part in reversed(list(enumerate(parts))):
            home = self.packages.get(part.removesuffix(".py"))
            if home and home.endswith(part) and not Path(*parts[:index], "__init__.py").exists():
                return "/".join([home, *parts[index + 1 :]])
        return None


def imported_files() -> dict[str, str]:
    # Not getattr, nor isinstance: either would wake a lazy module.
    files = {
        name: object.__getattribute__(module, "__dict__").get("__file__")
        for name, module in list(sys.modules.items())
        if issubclass(type(module), ModuleType)
    }
    return {name: file for name, file in files.items() if isinstance(file, str)}


def _top_level(root: Path, project: Path) -> Iterator[tuple[str, str]]:
    homes = [root, project, project / "lib", *root.glob("*/src"), root / "src", project / "src"]
    homes[:0] = root.glob("packages/*/src")
    for home in dict.fromkeys(homes):
        with suppress(OSError, ValueError):
            for entry in home.iterdir():
                name = entry.name.removesuffix(".py")
                importable = name.isidentifier() and name not in sys.stdlib_module_names
                wanted = importable and name not in _NOT_SHIPPED and name[:2] != "__"
                if wanted and (entry.suffix == ".py" or os.path.exists(entry / "__init__.py")):  # noqa: PTH110
                    yield name, entry.relative_to(root).as_posix()
