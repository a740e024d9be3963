"""What a test depends on: the code that it ran, and the names, files and variables that uses."""

import ast
import posixpath
import re
from collections.abc import Iterable

from pytest_reflexion.change.imports import absolute
from pytest_reflexion.change.module import Module, Unit
from pytest_reflexion.change.syntax import Function, calls, decorators, last_name, words
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.observation import Dependencies, Failure

# Their work may have been done for an earlier test.
_RUN_ONCE = {"cache", "lru_cache", "cached", "cached_property", "memoize", "memoized"}
_SET_UP_ONCE = {"setUpClass", "setUpModule", "setup_module", "setup_class"}
_ENTRY_POINT = re.compile(r"(?m)^\s*[\"']?([\w-]+)[\"']?\s*=\s*[\"']?([\w.]+):(\w+)")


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
        if any((path, unit.scope + name) in self._ran for name in unit.names):
            return True
        if isinstance(unit.node, Function):
            return self._ran_unseen(unit.node, unit, path)
        named = bool(self.words.intersection(unit.names))
        owner = module.definitions.get(unit.scope[:-1])
        if isinstance(owner, ast.ClassDef) and (owner.bases or owner.decorator_list):
            return named or owner.name in self.words  # the fields of such classes act unnamed
        if not unit.names or isinstance(unit.node, ast.For | ast.If):
            return named or path in self._untraced or self._has_effect(module, unit)
        return named or "*" in unit.names or unit.qualname == "pytestmark"

    def has_data(self, path: str) -> bool:
        """Read while the test ran, or named by the code that it depends on."""
        name = posixpath.basename(path)
        named = any(word == name or word.endswith(f"/{name}") for word in self.words)
        return path in self.traced.files or named

    def _ran_unseen(self, function: Function, unit: Unit, path: str) -> bool:
        """Might this function, which was not traced, have done its work before the test?"""
        # A function that is gone may be gone because it hid another.
        gone = unit.qualname not in self._tree.module(path).functions
        if function.name in (self.words if gone or _runs_once(function) else self._eager):
            return True
        if function.name.startswith("__"):  # called by way of its class
            return unit.scope[:-1].rpartition(".")[2] in (self.words if gone else self._eager)
        return function.name in _SET_UP_ONCE

    def _has_effect(self, module: Module, unit: Unit) -> bool:
        """A bare statement counts by the module's names that it touches, or by touching none."""
        own = {name for other in module.units if not other.is_import for name in other.names}
        if touched := unit.words & own:
            return bool(touched & self.words)
        return not isinstance(unit.node, ast.If)

    def _grow(self) -> None:
        size = None
        while size != (len(self._units), len(self.files)):
            size = (len(self._units), len(self.files))
            for path in list(self.files):
                module = self._tree.module(path)
                for unit in module.units:
                    if unit.is_import and self.has_unit(module, unit, path):
                        self.files.update(self._imported(unit, path))
                    elif id(unit) not in self._units and self.has_unit(module, unit, path):
                        self._add(unit, path)

    def _add(self, unit: Unit, path: str) -> None:
        self._units.add(id(unit))
        self.words |= unit.words
        if unit.scope:
            self.words.update(unit.scope.split("."))
        node, traced = unit.node, (path, unit.qualname) in self._ran and not self._untraced
        if isinstance(node, ast.ClassDef):
            self._eager |= words(*node.decorator_list)
        elif isinstance(node, Function):
            self._eager |= (
                words(*node.decorator_list, *node.args.defaults) if traced else unit.words
            )
            self._eager.update(_memoised(node))
        else:  # a table of functions does not run them; a call does
            self._eager |= words(*(call.func for call in calls(node)))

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
        metadata = "\n".join(self._tree.module(n).text for n in ("pyproject.toml", "setup.cfg"))
        for command, module, function in _ENTRY_POINT.findall(metadata):
            if command in self.words and module in self._paths:
                self._eager.add(function)
                yield self._paths[module]
        for name, path in self._paths.items():
            module = name.removesuffix(".__main__")
            if (module in self.words and not path.endswith("__init__.py")) or self.has_data(path):
                yield path


def _memoised(function: Function) -> Iterable[str]:
    """What is called to fill a cache, as in `if key not in self._seen: self._seen[key] = f()`."""
    for node in ast.walk(function):
        if isinstance(node, ast.If):
            for fill in (each for each in node.body if isinstance(each, ast.Assign)):
                lasting = not isinstance(fill.targets[0], ast.Name)
                if lasting and last_name(fill.targets[0]) in words(node.test):
                    yield from map(last_name, calls(*node.body))


def _runs_once(function: Function) -> bool:
    marks = decorators(function)
    wide_fixture = "fixture" in marks and "scope" in words(*function.decorator_list)
    keeps_a_global = any(isinstance(statement, ast.Global) for statement in function.body)
    return wide_fixture or keeps_a_global or bool(marks & _RUN_ONCE)


def _is_conftest_of(path: str, test: str) -> bool:
    folder, name = posixpath.split(path)
    return name == "conftest.py" and (not folder or test.startswith(f"{folder}/"))
