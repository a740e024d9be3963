"""Which of the base's tests an edit to the test side could have touched.

Replay is skipped only for a test that still resolves to the same code, fixtures and data.
"""

import ast
import posixpath
import re
from functools import cached_property

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Unit
from pytest_reflexion.change.syntax import Function, calls, decorators, dotted, walk, words
from pytest_reflexion.change.tree import folders
from pytest_reflexion.observe.brief import Files
from pytest_reflexion.replay.leftovers import outlives

Affected = Files | None  # None: the suite

# Names that pytest or unittest look for, so that merely defining one changes what runs.
_SPECIAL = re.compile(r"pytest\w*|collect_ignore\w*|(?:set_?up|tear_?down)\w*|__\w+__|run", re.I)
_HARMLESS_CALLS = re.compile(
    r"(?:.*\.)?[A-Z]\w*(?:\.\w+)*|(?:pytest|re|textwrap|datetime|st|logging|json|mark)\..*"
    r"|\.\w+|dict|list|set|tuple|frozenset|range|str|int|float|sorted|len|object|date|timedelta"
)
# Settings that decide neither what runs nor what counts as a pass.
_COSMETIC = re.compile(r"markers|minversion|log_.*|junit_.*|console_output_style|cache_dir")


def affected(change: Change) -> Affected:
    if settings_changed(change):
        return None
    found: Files = {}
    for file in change.test_side:
        if not file.is_python:
            if file.old_path and _is_doctest(file):
                found[file.old_path] = None
            elif file.old_path and (file.new_path != file.old_path or _differs(file, change)):
                if (readers := _readers_of_page(file.old_path, change)) is None:
                    return None
                found |= dict.fromkeys(readers)
            continue
        edit = _Edit(file, change)
        if edit.reaches_other_files:
            return None
        if file.old_path and (edit.reaches_whole_file or file.old_path != file.new_path):
            found[file.old_path] = None
        elif file.old_path and edit.tests:
            found.setdefault(file.old_path, edit.tests)
    return found


def settings_changed(change: Change) -> bool:
    old, new = change.configs("pytest")
    keys = [key for key in old.values.keys() | new.values.keys() if not _COSMETIC.fullmatch(key)]
    return any(str(old.items(key)).lower() != str(new.items(key)).lower() for key in keys)


def _readers_of_page(path: str, change: Change) -> set[str] | None:
    """For a page of docs, the test files that name it or its folder. None: any test may read it."""
    roles, base = change.roles, change.before
    if not path.endswith((".md", ".rst")) or roles.in_test_folder(path):
        return None
    names = [*path.split("/"), f"*{posixpath.splitext(path)[1]}"]
    test_side = list(filter(roles.is_test_side, base.python_files))
    base.load(test_side)
    texts = {each: base.module(each).text for each in test_side}
    readers: set[str] = set()
    for naming in (each for each, text in texts.items() if any(name in text for name in names)):
        folder, name = posixpath.split(naming)
        imported = re.compile(rf"(?m)^\s*(?:from|import) .*\b{re.escape(name[:-3])}\b")
        if name == "conftest.py":
            readers.update(p for p in texts if folder in folders(posixpath.dirname(p)))
        elif roles.looks_like_test_module(naming) and not any(map(imported.search, texts.values())):
            readers.add(naming)
        else:
            return None
    return set(filter(roles.looks_like_test_module, readers)) or None


def _is_doctest(file: ChangedFile) -> bool:
    return file.path.endswith((".txt", ".rst", ".md")) and ">>> " in file.old.text


def _differs(file: ChangedFile, change: Change) -> bool:
    return change.before.blobs[file.old.path] != change.after.blobs[file.new.path]


class _Edit:
    """A change to one Python file on the test side."""

    def __init__(self, file: ChangedFile, change: Change) -> None:
        self._file, self._change = file, change
        old_bindings, new_bindings = _imports(file.old.units), _imports(file.new.units)
        self._rebound = {
            name
            for name in old_bindings.keys() | new_bindings.keys()
            if old_bindings.get(name) != new_bindings.get(name)
        }
        self._unused_imports = self._rebound & new_bindings.keys() - _words(file.new.units)
        self._removed = [unit for unit in file.old_units if not unit.is_import]
        self._added = [unit for unit in file.new_units if not unit.is_import]

    @cached_property
    def tests(self) -> set[str]:
        """The base's test functions that were edited, removed or redefined."""
        existing = {unit.qualname for unit in self._file.old.units}
        redefined = [
            unit
            for unit in self._added
            if unit.qualname in existing or self._has_own_bases(unit.scope[:-1])  # or inherited
        ]
        return {unit.names[0] for unit in self._removed + redefined if self._is_test(unit)}

    @cached_property
    def reaches_whole_file(self) -> bool:
        file = self._file
        unparsed = not (file.old.syntax and file.new.syntax)
        reordered = not (self._removed or self._added) and _order(file.old.units) != _order(
            file.new.units
        )
        doctests = ">>> " in file.old.text
        called = self.tests & _words(file.old.units)  # a test that another one calls
        return unparsed or reordered or doctests or bool(called) or self._changes_support

    @cached_property
    def reaches_other_files(self) -> bool:
        file, change = self._file, self._change
        if self._unused_imports or any(map(self._meddles, self._added)):
            return True
        if not change.roles.looks_like_test_module(file.old.path):
            moved = file.old_path is not None and file.old_path != file.new_path
            return bool(moved and file.old.units) or self._changes_support or bool(self.tests)
        if not (file.old_path and (self.tests or self.reaches_whole_file)):
            return False
        name = posixpath.splitext(posixpath.basename(file.old_path))[0]
        importer = re.compile(rf"^\s*(?:from|import) .*\b{re.escape(name)}\b".encode(), re.M)
        others = filter(change.roles.is_test_side, change.after.python_files)
        return any(importer.search(change.after.read(path)) for path in others)

    @cached_property
    def _changes_support(self) -> bool:
        """Was anything but a test changed, or added under a name that was already in use?"""
        if not all(map(self._is_test, self._removed)):
            return True
        old_scopes = {"", *(f"{name}." for name in self._file.old.definitions)}
        added = [
            unit for unit in self._added if not self._is_test(unit) and unit.scope in old_scopes
        ]
        if any(not unit.names or _acts_unasked(unit) for unit in added):
            return True
        # A member can override an inherited one that this file never mentions.
        if any(unit.scope and self._has_own_bases(unit.scope[:-1]) for unit in added):
            return True
        names = self._rebound.union(*(unit.names for unit in added))
        taken = _words(self._file.old.units) | self._file.old.definitions.keys()
        fixtures = {unit.names[0] for unit in added if _is_fixture(unit)}
        shared = names if self._file.path.endswith("conftest.py") else fixtures
        return bool(names & taken) or any(map(self._is_used_elsewhere, shared))

    def _is_test(self, unit: Unit) -> bool:
        return self._change.roles.is_test_function(unit.node)

    def _has_own_bases(self, name: str) -> bool:
        return bool(getattr(self._file.old.definitions.get(name), "bases", ()))

    def _is_used_elsewhere(self, name: str) -> bool:
        """A fixture can stand in for one that a conftest, or a test below this one, asks for."""
        change, folder = self._change, posixpath.dirname(self._file.path)
        paths = [posixpath.join(above, "conftest.py") for above in folders(folder)]
        if self._file.path.endswith("conftest.py"):
            below = filter(change.roles.is_test_side, change.before.python_files)
            paths += [path for path in below if path.startswith(folder)]
        change.before.load(paths)
        asked_for = re.compile(rf"[(,\"']\s*{name}\s*[,):\"']|def {name}\(".encode())
        return any(asked_for.search(change.before.read(path)) for path in paths)

    def _meddles(self, unit: Unit) -> bool:
        """Could this code leave something changed behind it, for tests in other files?"""
        node, imported = unit.node, set(_imports(self._file.new.units))
        at_import: list[ast.AST]
        if isinstance(node, Function):
            at_import = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        else:
            at_import = [] if isinstance(node, ast.ClassDef) else [node]
        if not all(_HARMLESS_CALLS.fullmatch(dotted(call)) for call in calls(*at_import)):
            return True
        if _is_fixture(unit) and _acts_unasked(unit):
            return bool(words(node) & {"session", "package"})
        inside = [] if isinstance(node, ast.ClassDef) else list(walk(node))
        imported |= {_bound_by(inner) for inner in inside if isinstance(inner, ast.alias)}
        return any(outlives(inner, imported, self._change) for inner in inside)


def _is_fixture(unit: Unit) -> bool:
    return isinstance(unit.node, Function) and "fixture" in decorators(unit.node)


def _acts_unasked(unit: Unit) -> bool:
    marks = words(*getattr(unit.node, "decorator_list", []))
    named_fixture = _is_fixture(unit) and "name" in marks
    return "autouse" in marks or named_fixture or any(map(_SPECIAL.fullmatch, unit.names))


def _imports(units: list[Unit]) -> dict[str, tuple[object, ...]]:
    return {
        _bound_by(alias): (getattr(unit.node, "module", ""), alias.name)
        for unit in units
        if isinstance(unit.node, ast.Import | ast.ImportFrom)
        for alias in unit.node.names
    }


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _words(units: list[Unit]) -> set[str]:
    return set().union(*(unit.words for unit in units if not unit.is_import))


def _order(units: list[Unit]) -> list[str]:
    return [unit.shape for unit in units if not unit.is_import]
