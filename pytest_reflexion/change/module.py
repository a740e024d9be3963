"""A file as text and, if it is Python, as a list of units."""

import ast
import io
import tokenize
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source

from pytest_reflexion.change.syntax import (
    Definition,
    Function,
    bound_names,
    definitions,
    first_line,
    shape,
    without_docstring,
    words,
)

LARGE_FILE = 4 * 2**20  # from this size, a file is judged by its hash
DEEPEST = 1000  # levels of syntax
FRAMES = 10 * DEEPEST  # the recursion limit that a process needs for that


@dataclass(frozen=True)
class Unit:
    """A statement of a module or a class. For a class it is the header: members are units too."""

    scope: str  # the enclosing classes, each followed by a dot
    node: ast.stmt
    first: int
    last: int
    text: str

    @cached_property
    def names(self) -> list[str]:
        return bound_names(self.node)

    @property
    def qualname(self) -> str:
        return self.scope + (self.names[0] if self.names else "")

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @cached_property
    def shape(self) -> str:
        return shape(self.node, header_only=isinstance(self.node, ast.ClassDef))

    @cached_property
    def words(self) -> set[str]:
        if isinstance(self.node, ast.ClassDef):
            return words(*self.node.bases, *self.node.keywords, *self.node.decorator_list)
        return words(self.node)


class Module:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._is_large = False

    @classmethod
    def decode(cls, path: str, content: bytes) -> "Module":
        if len(content) >= LARGE_FILE or b"\0" in content:
            unread = cls(path, "")
            unread._is_large = len(content) >= LARGE_FILE
            return unread
        try:
            return cls(path, decode_source(content))
        except (SyntaxError, ValueError):
            return cls(path, content.decode(errors="replace"))

    def encoded(self) -> bytes:
        """In the encoding that it declares."""
        content = self.text.encode()
        is_code = self.path.endswith(".py")
        return self.text.encode(encoding_of(content), "backslashreplace") if is_code else content

    @property
    def excess(self) -> str:
        """The limit that kept it from being read as code, if any."""
        if self._is_large:
            return f"{LARGE_FILE >> 20} MiB or larger"
        return f"nested over {DEEPEST:,} levels deep" if self._parsed[1] else ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, number: int) -> str:
        return self.lines[number - 1].strip() if 0 < number <= len(self.lines) else ""

    def find(self, *words: str) -> int | None:
        """The first line that holds the first of these words to occur."""
        hits = (n for word in words for n, line in enumerate(self.lines, 1) if word in line)
        return next(hits, None)

    @property
    def syntax(self) -> ast.Module | None:
        """None for what is not valid Python."""
        return self._parsed[0]

    @cached_property
    def _parsed(self) -> tuple[ast.Module | None, bool]:
        return _parse(self.text) if self.path.endswith((".py", ".pyi")) else (None, False)

    @property
    def tree(self) -> ast.Module:
        return self.syntax or ast.Module([], [])

    @cached_property
    def units(self) -> list[Unit]:
        return list(self._units(self.tree.body, ""))

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """Functions and classes by qualified name, conditional ones too. The last one wins."""
        return dict(definitions(self.tree, ""))

    @cached_property
    def functions(self) -> dict[str, Function]:
        return {name: node for name, node in self.definitions.items() if isinstance(node, Function)}

    @cached_property
    def comments(self) -> dict[int, str]:
        if not self.syntax:
            return {}
        tokens = tokenize.generate_tokens(io.StringIO(self.text).readline)
        return {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}

    @cached_property
    def constants(self) -> dict[str, ast.expr]:
        """What module-level and class-level names are assigned."""
        return {
            name: unit.node.value
            for unit in self.units
            if isinstance(unit.node, ast.Assign | ast.AnnAssign) and unit.node.value
            for name in unit.names
        }

    def unit_at(self, line: int) -> Unit | None:
        """Units stand in the order of their lines."""
        index = bisect_left(self.units, line, key=lambda unit: unit.last)
        return next((unit for unit in self.units[index : index + 1] if unit.first <= line), None)

    def _units(self, body: list[ast.stmt], scope: str) -> Iterator[Unit]:
        for node in without_docstring(body):
            first, last = first_line(node), node.end_lineno or node.lineno
            if isinstance(node, ast.ClassDef):
                last = max(node.lineno, first_line(node.body[0]) - 1)
            yield Unit(scope, node, first, last, "\n".join(self.lines[first - 1 : last]))
            if isinstance(node, ast.ClassDef):
                yield from self._units(node.body, f"{scope}{node.name}.")


def encoding_of(content: bytes) -> str:
    return tokenize.detect_encoding(io.BytesIO(content).readline)[0]


def parse(text: str) -> ast.Module | None:
    return _parse(text)[0]


def _parse(text: str) -> tuple[ast.Module | None, bool]:
    """With whether it is too deep, for us or for Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return None, isinstance(error, RecursionError | MemoryError)
    level: list[ast.AST] = [tree]
    for _ in range(DEEPEST):
        if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
            return tree, False
    return None, True
