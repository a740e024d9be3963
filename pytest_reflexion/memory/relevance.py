"""Which lines of a changed Python file matter to a test."""

import ast

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module, Unit
from pytest_reflexion.change.syntax import is_docstring
from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.observation import Failure

_NEAR = 8  # lines from a syntax error, within which its cause is sought


class Relevance:
    def __init__(self, file: ChangedFile, reach: Reach, failure: Failure) -> None:
        self._file, self._reach = file, reach
        origin = failure.origin
        self._broken_at = origin.line if origin and origin.path == file.old.path else None
        changed = [(file.old, unit) for unit in file.old_units]
        changed += [(file.new, unit) for unit in file.new_units]
        # A definition that matters in one version matters in the other.
        named = {u.qualname for module, u in changed if u.names and self._matters(module, u)}
        self._lines = {
            (module, line)
            for module, unit in changed
            if (unit.qualname in named and not unit.is_import) or self._matters(module, unit)
            for line in _code_lines(unit)
        }

    def wants(self, module: Module, line: int) -> bool:
        text = module.line(line)
        if not text or text.startswith("#"):
            return False
        if not (self._file.old.syntax and self._file.new.syntax):
            return self._broken_at is not None and abs(line - self._broken_at) <= _NEAR
        return (module, line) in self._lines

    def _matters(self, module: Module, unit: Unit) -> bool:
        if module is self._file.old and unit.first <= (self._broken_at or 0) <= unit.last:
            return True
        if unit.is_import:
            used = self._rebound(module, unit) & (self._reach.words | {"*"})
            return bool(used) and self._file.path in self._reach.files
        return self._reach.has_unit(module, unit, self._file.path)

    def _rebound(self, module: Module, unit: Unit) -> set[str]:
        """Of a long import, only the names that came or went count."""
        other = self._file.new if module is self._file.old else self._file.old
        ours = _bindings([unit])
        twins = [twin for twin in other.units if _bindings([twin]) & ours]
        rebound = (ours - _bindings(other.units)) | (_bindings(twins) - _bindings(module.units))
        return {name for name, _ in rebound}


def _bindings(units: list[Unit]) -> set[tuple[str, str]]:
    """Each imported name, with where it comes from."""
    found = set()
    for node in (unit.node for unit in units):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                found.add((name, f"{getattr(node, 'module', '')}.{alias.name}"))
    return found


def _code_lines(unit: Unit) -> set[int]:
    lines = set(range(unit.first, unit.last + 1))
    for node in ast.walk(unit.node):
        if isinstance(node, ast.Expr) and is_docstring(node):
            lines -= set(range(node.lineno, (node.end_lineno or 0) + 1))
    return lines
