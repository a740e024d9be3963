"""Which files are the test side, and which are source. Folder names alone mislead both ways."""

import ast
import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from typing import TypeGuard

from pytest_reflexion.change import configs
from pytest_reflexion.change.conventions import Conventions
from pytest_reflexion.change.imports import imported_modules
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import Function, decorators
from pytest_reflexion.change.tree import Tree, folders

_TEST_FOLDER = re.compile(r"(?:.*[_-])?(?:tests?|testing|specs?|e2e)(?:[_-].*)?|.*tests", re.I)
_HELPER_NAME = re.compile(
    r"(?:^|[/_])(?:test(?:s|ing|utils?|helpers?|lib|kit|data|case)?|fixtures?|fakes?|mocks?)"
    r"(?:[/_.]|$)"
)
_SUPPORT_NAME = re.compile(r"(?:^|[/_])(?:support|helpers?|factories|builders|stubs)(?:[/_.]|$)")
_TEST_CODE = re.compile(
    r"^(?:(?:import|from) (?:pytest|unittest|mock|hypothesis)\b|def (?:assert|expect)_)", re.M
)
_TOOLING_FOLDERS = frozenset(
    {"doc", "docs", "example", "examples", "bench", "benchmarks", "performance", "scripts"}
    | {"tools", "tasks", "ci", "demo", "demos", "samples", "notebooks", "bin", "fuzz"}
)
_TOOLING_FILES = frozenset(
    {"setup.py", "noxfile.py", "tasks.py", "fabfile.py", "manage.py", "hatch_build.py", "dodo.py"}
)
# Frameworks find what is in these by convention, so the source need not name it.
_SERVED = frozenset({"templates", "jinja2", "static", "locale", "locales", "translations"})
# A test may hold it against the version, but it is what ships, and no expected output.
_CHANGELOG = re.compile(r"(?:changelog|changes|history|news)\.(?:md|rst)", re.I)
_LOADS_FIXTURES = re.compile(r"(?:\bfixtures *= *[\[(]|loaddata[\"'],)([^\])]{1,2000})")
_QUOTED_PATH = re.compile(r"[\"']([\w./{}*-]{1,200}|[^\"'\n]{1,200}\.\w{1,8})(?=[\"'])")
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


class Roles:
    """`collected` holds the files that pytest took tests from, once that is known."""

    def __init__(self, before: Tree, after: Tree, project: str, collected: Collection[str]) -> None:
        self._before, self._after, self._collected = before, after, collected
        settings = [configs.nearest(tree, "pytest", project) for tree in (before, after)]
        self.conventions = Conventions(*settings)
        self._known: dict[str, bool] = {}
        self._is_tested = cache(self._has_tests)
        self._imports = cache(partial(imported_modules, after))

    def is_test_side(self, path: str) -> bool:
        if path not in self._known:
            judge = self._is_test_code if path.endswith(".py") else self._is_test_data
            self._known[path] = path in self._collected or judge(path)
        return self._known[path]

    def looks_like_test_module(self, path: str) -> bool:
        return path in self._collected or self.conventions.names_a_module(path)

    def is_test_function(self, node: ast.AST) -> TypeGuard[Function]:
        if not isinstance(node, Function) or "fixture" in decorators(node):
            return False
        return any(fnmatchcase(node.name, f"{pattern}*") for pattern in self.conventions.functions)

    def in_test_folder(self, path: str) -> bool:
        return any(folder in self.test_folders for folder in folders(posixpath.dirname(path)))

    def is_read_by_source(self, path: str) -> bool:
        return posixpath.basename(path) in self._named_by_source

    def is_tooling(self, path: str) -> bool:
        """Scripts, docs and build files, which no suite is expected to run."""
        if {"migrations", "alembic"} & set(path.split("/")):
            return True
        project = next(
            folder
            for folder in folders(posixpath.dirname(path))
            if not folder or any(f"{folder}/{name}" in self._after for name in PROJECT_FILES)
        )
        tops = {path.partition("/")[0], path.removeprefix(project).lstrip("/").partition("/")[0]}
        return any(top in _TOOLING_FOLDERS | _TOOLING_FILES or top[0] == "." for top in tops)

    @cached_property
    def _python_files(self) -> list[str]:
        return sorted({*self._before.python_files, *self._after.python_files})

    @cached_property
    def test_folders(self) -> set[str]:
        return {folder for folder, is_sure in self._candidates.items() if is_sure}

    @cached_property
    def _candidates(self) -> dict[str, bool]:
        """Folders with tests that are named or configured for them, and whether that settles it."""
        tests: dict[str, int] = {}
        others: dict[str, int] = {}
        for path in self._python_files:
            name = posixpath.basename(path)
            if name != "__init__.py":
                tally = (
                    tests if self.looks_like_test_module(path) or name == "conftest.py" else others
                )
                for folder in folders(posixpath.dirname(path))[:-1]:
                    tally[folder] = tally.get(folder, 0) + 1
        named = {folder for folder in tests if _TEST_FOLDER.fullmatch(posixpath.basename(folder))}
        configured = {
            folder: self._holds_no_source(folder, named)
            for folder in self.conventions.testpaths & tests.keys()
            if tests[folder] > 2 * others.get(folder, 0) and not self._ships(folder)
        }
        return configured | {folder: not self._is_tested(folder) for folder in named}

    def _has_tests(self, folder: str) -> bool:
        """`lab_tests/` or `support/`, with tests of its own, may be about something else."""
        if posixpath.basename(folder).lower() in (
            "test",
            "tests",
            "testing",
            "e2e",
            "spec",
            "specs",
        ):
            return False
        tree = self._before if self._before.blobs else self._after  # the change cannot decide this
        return any(
            p.startswith((f"{folder}/tests.py", f"{folder}/tests/")) for p in tree.python_files
        )

    def _is_beside_tests(self, path: str) -> bool:
        tests = filter(self.looks_like_test_module, self._python_files)
        return posixpath.dirname(path) in map(posixpath.dirname, tests)

    def _checks_things(self, path: str) -> bool:
        """In a folder that may be either, this is what tells a helper from source."""
        trees = (self._before, self._after)
        return "/src/" not in f"/{path}" and any(
            _TEST_CODE.search(text) or re.search(r"(?m)^\s*assert\b", text)
            for text in (tree.module(path).text for tree in trees)
        )

    def _holds_no_source(self, folder: str, named: set[str]) -> bool:
        """`testpaths` may well name a package, or the folder that holds all of them."""
        inside = f"{folder}/"
        members = (path for path in self._python_files if path.startswith(inside))
        configured = tuple(f"{path}/" for path in self.conventions.testpaths)
        elsewhere = (path for path in self._python_files if not path.startswith(configured))
        return (
            not any(other.startswith(inside) for other in named)
            and not any("/src/" in f"/{path}" for path in members)
            and any(not (self.is_tooling(p) or p.endswith("conftest.py")) for p in elsewhere)
        )

    def _ships(self, folder: str) -> bool:
        """Is this the package that the project is named after?"""
        name = re.escape(posixpath.basename(folder))
        pattern = re.compile(rf"^name\s*=\s*[\"']?{name.replace('_', '[-_]')}\b", re.M | re.I)
        return any(
            pattern.search(self._after.module(posixpath.join(above, file)).text)
            for above in folders(folder)
            for file in PROJECT_FILES
        )

    def _module(self, path: str) -> Module:
        return (self._after if path in self._after else self._before).module(path)

    def _is_plainly_test(self, path: str) -> bool:
        return (
            posixpath.basename(path) == "conftest.py"
            or self.in_test_folder(path)
            or (self.looks_like_test_module(path) and self._defines_tests(path))
        )

    def _defines_tests(self, path: str) -> bool:
        texts = (tree.module(path).text for tree in (self._after, self._before))
        return path in self._collected or any(map(self.conventions.defines_tests, texts))

    def _is_test_code(self, path: str) -> bool:
        if posixpath.basename(path) == "conftest.py":
            return True
        if self.looks_like_test_module(path) and self._defines_tests(path):
            return True
        if not (self.in_test_folder(path) or self._may_be_helper(path)):
            return False
        name = self._after.module_name(path)
        return not any(name in self._imports(other) for other in self._source_naming(name))

    def _may_be_helper(self, path: str) -> bool:
        """Tests alone import a library's public modules too, so it takes more than that."""
        inside = path.removeprefix(self._after.import_root(path)).lstrip("/")
        top, slash, _ = inside.partition("/")
        if _HELPER_NAME.search(top) or _SUPPORT_NAME.search(top):
            home = path.removesuffix(inside) + top.removesuffix(".py")
            if self._ships(home):
                return False
            if "src" in home.split("/"):  # all there ships, unless tests lie there too
                return not slash and bool(_HELPER_NAME.search(top)) and self._is_beside_tests(path)
            return not self._is_tested(home) or self._checks_things(path)
        if not self._candidates.keys().isdisjoint(folders(path)) and self._checks_things(path):
            return True
        # In a package that ships, it must both be named for tests and check things.
        named = _HELPER_NAME.search(inside) or (not slash and not self._ships(path[:-3]))
        return bool(named and _TEST_CODE.search(self._module(path).text))

    @cached_property
    def _source_files(self) -> list[str]:
        """Those that are source without looking at who imports them."""
        return [
            path
            for path in self._after.python_files
            if not (
                self._is_plainly_test(path) or self._may_be_helper(path) or self.is_tooling(path)
            )
        ]

    def _source_naming(self, module: str) -> list[str]:
        word = module.rpartition(".")[2].encode()
        return [path for path in self._source_files if word in self._after.read(path)]

    def _is_test_data(self, path: str) -> bool:
        """Data belongs to whoever names it: by its own name first, then by its folders'."""
        name = posixpath.basename(path)
        if name in configs.FILE_NAMES:
            return False
        if self.conventions.names_doctests(path, "test*.txt"):
            if ">>> " in self._before.module(path).text + self._after.module(path).text:
                return True
        if self.in_test_folder(path):
            return path not in self._named_by_source
        *above, _ = path.split("/")
        # Plugins for snapshots find these by the test's name, so no code names them.
        beside = (f"{folder}.py" for folder in folders(posixpath.dirname(path)))
        if "__snapshots__" in above or any(
            module in self._after and self._is_plainly_test(module) for module in beside
        ):
            return True
        stem = name.partition(".")[0]
        if self._is_named_after_a_test(path, stem):
            return True
        if _SERVED.intersection(above) or _CHANGELOG.fullmatch(name):
            return False
        if "fixtures" in above and stem in self._django_fixtures:
            return self._named_by_source.isdisjoint((name, stem))
        for word in (name, *reversed(above)):
            if word in self._named_by_source:
                return False
            if word in self._named_by_tests:
                packaged = self._after.import_root(path) not in ("", posixpath.dirname(path))
                if not (packaged or (above and f"{above[0]}/__init__.py" in self._after)):
                    return True
                # A package may load its own data without naming it. Its own tests' data lies near.
                package = posixpath.join(self._after.import_root(path), "")
                package += path.removeprefix(package).partition("/")[0] + "/"
                near = [p for p in self._test_files if p.startswith(package)]
                for_tests = any(map(_HELPER_NAME.search, above))
                return for_tests or (word == name and name in self._quoted_paths(near))
        return False

    def _is_named_after_a_test(self, path: str, stem: str) -> bool:
        module = posixpath.join(posixpath.dirname(path), f"{stem}.py")
        is_there = module in self._after or module in self._before
        return is_there and not path.endswith(".pyi") and self._is_plainly_test(module)

    @cached_property
    def _named_by_source(self) -> set[str]:
        return self._quoted_paths(self._source_files)

    @cached_property
    def _named_by_tests(self) -> set[str]:
        return self._quoted_paths(self._test_files)

    @cached_property
    def _django_fixtures(self) -> set[str]:
        """Tests name them without their extensions."""
        texts = (self._module(path).text for path in self._test_files)
        lists = (found for text in texts for found in _LOADS_FIXTURES.findall(text))
        return {name for found in lists for name in re.findall(r"[\"'/]([\w-]+)[\"']", found)}

    @cached_property
    def _test_files(self) -> list[str]:
        source = set(self._source_files)
        return [p for p in self._python_files if p not in source and not self.is_tooling(p)]

    def _quoted_paths(self, files: list[str]) -> set[str]:
        found: set[str] = set()
        for path in files:
            for text in _QUOTED_PATH.findall(self._module(path).text):
                found.update((text, *text.split("/")))
        return found
