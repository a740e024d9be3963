"""Did a test, by the lines that it ran, run the change?"""

import ast
import re
from collections.abc import Collection, Iterator, Mapping

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.statements import Statement
from pytest_reflexion.change.syntax import Function, first_line, without_docstring


class Footprint:
    def __init__(self, change: Change, with_tests: bool, earlier: Collection[str]) -> None:
        """`earlier` marks the units that do not count."""
        self._earlier = earlier
        self._tree = change.after
        self._lines: dict[str, set[int]] = {}  # inside functions
        self._names: dict[str, str] = {}  # of what changed at import time, with the place
        for file in change.source + [f for f in change.test_side if with_tests and f.is_python]:
            self._add(file, change.new_statements.get(file.path, []))

    def met_by(self, ran: Mapping[str, set[int]]) -> str | None:
        """The place of a changed line that ran, or of a changed name that a running line used."""
        for path, lines in self._lines.items():
            if both := lines & ran.get(path, set()):
                return f"{path}:{min(both)}"
        used: set[str] = set()
        for path, lines in ran.items() if self._names else ():
            used.update(_words_at(self._tree.module(path), lines))
        return next((place for name, place in self._names.items() if name in used), None)

    def _add(self, file: ChangedFile, statements: list[Statement]) -> None:
        lines = self._lines.setdefault(file.path, set())
        for unit in (unit for unit in file.new_units if file.mark(unit) not in self._earlier):
            inner = [s for s in statements if unit.first <= s.lineno <= unit.last]
            if isinstance(unit.node, Function):
                body = [statement for statement in inner if statement is not unit.node]
                # With only a deletion or a new signature, the whole function is what changed.
                lines.update(*map(_header, body or without_docstring(unit.node.body)))
            elif not unit.is_import:
                # Every test imports it, so it counts only for those that use it.
                names = unit.names + unit.scope.split(".")[:-1]
                self._names |= dict.fromkeys(names, f"{file.path}:{unit.first}")


def _header(node: Statement) -> range:
    body = getattr(node, "body", None)
    last = max(first_line(body[0]) - 1, node.lineno) if body else node.end_lineno or node.lineno
    return range(node.lineno, last + 1)


def _words_at(module: Module, lines: set[int]) -> Iterator[str]:
    """Those of the functions' lines, and of the constants that these name."""
    inside = {
        n
        for f in module.functions.values()
        for n in range(f.body[0].lineno, (f.end_lineno or 0) + 1)
    }
    words = set(re.findall(r"\w+", "\n".join(map(module.line, lines & inside))))
    yield from words
    for unit in module.units:
        if isinstance(unit.node, ast.Assign | ast.AnnAssign) and words.intersection(unit.names):
            yield from unit.words
