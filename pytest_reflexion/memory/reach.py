"""What a test depends on: the code that it ran, and the names, files and variables that uses."""

import ast
import posixpath
import re
from collections.abc import Iterable

from pytest_reflexion.change.roles import absolute
from pytest_reflexion.change.syntax import Function, Module, Unit, decorators, words
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.observation import Dependencies, Failure

# Their work may have been done for an earlier test.
_RUN_ONCE = {"cache", "lru_cache", "cached", "cached_property", "memoize", "memoized"}


class Reach:
    """Begins with what was traced, and follows names into the code that ran at import."""

    def __init__(self, tree: Tree, traced: Dependencies, failure: Failure) -> None:
        self._tree, self.traced = tree, traced
        self._paths = {tree.module_name(path): path for path in tree.python_files}
        self._ran = traced.functions | {
            (f.path, f.function.partition(".<")[0]) for f in failure.frames
        }
        self.words = {name for path, name in traced.functions if not path}
        self._eager: set[str] = set()  # named by code that ran before the trace began
        self._units: set[int] = set()
        self.files = {path for path, _ in self._ran if path} | {failure.path}
        self.files |= {p for p in tree.python_files if _is_conftest_of(p, failure.path)}
        self._untraced: set[str] = set()  # files whose code ran where no trace could follow
        if failure.phase == "collect":
            self._eager = set(re.findall(r"\w+", failure.headline))
            self._eager |= {w for frame in failure.frames for w in re.findall(r"\w+", frame.source)}
            self.words |= self._eager
        self._grow()
        if traced.spawned:
            self._untraced = set(self._programs())
            self.files |= self._untraced
            self._grow()

    def has_unit(self, module: Module, unit: Unit, path: str) -> bool:
        """For a unit of the file at `path`, in today's version or an earlier one."""
        if path not in self.files:
            return False
        node, names = unit.node, set(unit.names)
        if any((path, unit.scope + name) in self._ran for name in names):
            return True
        if isinstance(node, Function):
            # A function that is gone may be gone because it hid another.
            gone = unit.qualname not in self._tree.module(path).functions
            wide = "fixture" in decorators(node) and "scope" in words(*node.decorator_list)
            cached = decorators(node) & _RUN_ONCE or any(
                isinstance(inner, ast.Global) for inner in node.body
            )
            implied = node.name.startswith("__") and unit.scope[:-1].rpartition(".")[2] in (
                self.words if gone else self._eager
            )
            named = node.name in (self.words if gone or wide or cached else self._eager)
            return (
                named
                or implied
                or node.name in ("setUpClass", "setUpModule", "setup_module", "setup_class")
            )
        owner = module.definitions.get(unit.scope[:-1])
        if isinstance(owner, ast.ClassDef) and (owner.bases or owner.decorator_list):
            return owner.name in self.words or bool(names & self.words)  # fields act unnamed
        if not names or isinstance(node, ast.For | ast.If):
            if path in self._untraced:
                return True
            local = {n for other in module.units for n in other.names if not _is_import(other)}
            return bool(names & self.words or unit.words & local & self.words) or (
                not unit.words & local and not isinstance(node, ast.If)
            )
        return bool(names & self.words) or "*" in names or unit.qualname == "pytestmark"

    def has_data(self, path: str) -> bool:
        """Read while the test ran, or named by the code that it depends on."""
        name = posixpath.basename(path)
        named = any(word == name or word.endswith(f"/{name}") for word in self.words)
        return path in self.traced.files or named

    def _grow(self) -> None:
        size = None
        while size != (len(self._units), len(self.files)):
            size = (len(self._units), len(self.files))
            for path in list(self.files):
                module = self._tree.module(path)
                for unit in module.units:
                    if _is_import(unit) and self.has_unit(module, unit, path):
                        self.files.update(self._imported(unit, path))
                    elif id(unit) not in self._units and self.has_unit(module, unit, path):
                        self._add(unit, path)

    def _add(self, unit: Unit, path: str) -> None:
        self._units.add(id(unit))
        self.words |= unit.words
        if unit.scope:
            self.words.update(unit.scope.split("."))
        if (
            isinstance(unit.node, Function)
            and (path, unit.qualname) in self._ran
            and not self._untraced
        ):
            self._eager |= words(*unit.node.decorator_list, *unit.node.args.defaults)
        elif not isinstance(unit.node, ast.ClassDef):
            # A table of functions does not run them; a call does.
            called = [n.func for n in ast.walk(unit.node) if isinstance(n, ast.Call)]
            self._eager |= unit.words if isinstance(unit.node, Function) else words(*called)
        else:
            self._eager |= words(*unit.node.decorator_list)

    def _imported(self, unit: Unit, path: str) -> Iterable[str]:
        node = unit.node
        assert isinstance(node, ast.Import | ast.ImportFrom)
        base = absolute(node, self._tree, path) if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if (alias.asname or alias.name.partition(".")[0]) in self.words or alias.name == "*":
                self.words.add(alias.name)
                if alias.asname in self._eager:
                    self._eager.add(alias.name)
                names = (base, f"{base}.{alias.name}".lstrip("."))
                yield from (self._paths[name] for name in names if name in self._paths)

    def _programs(self) -> Iterable[str]:
        """The project's files that the test's code names, as it would to run them."""
        scripts = re.findall(
            r"(?m)^\s*[\"']?([\w-]+)[\"']?\s*=\s*[\"']?([\w.]+):(\w+)",
            "\n".join(self._tree.module(name).text for name in ("pyproject.toml", "setup.cfg")),
        )
        for command, module, function in scripts:
            if command in self.words and module in self._paths:
                self._eager.add(function)
                yield self._paths[module]
        for name, path in self._paths.items():
            module = name.removesuffix(".__main__")
            if (module in self.words and not path.endswith("__init__.py")) or self.has_data(path):
                yield path


def _is_import(unit: Unit) -> bool:
    return isinstance(unit.node, ast.Import | ast.ImportFrom)


def _is_conftest_of(path: str, test: str) -> bool:
    folder, name = posixpath.split(path)
    return name == "conftest.py" and test.startswith(folder)
