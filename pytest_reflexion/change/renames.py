"""What the source renamed or moved, so that the base's tests can follow it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from operator import attrgetter

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module, Unit
from pytest_reflexion.change.syntax import Function, parameters, shape, walk
from pytest_reflexion.change.tree import Tree

_MOST_PAIRS = 2500  # beyond this many comparisons, only identical code is paired


@dataclass
class Renames:
    names: dict[str, str] = field(default_factory=dict)  # of definitions, constants, attributes
    keywords: dict[str, str] = field(default_factory=dict)  # of parameters
    places: dict[str, str] = field(default_factory=dict)  # dotted: modules and their members
    removed: dict[str, Module] = field(default_factory=dict)  # dotted, with the module that had it

    def __bool__(self) -> bool:
        return bool(self.names or self.keywords or self.places or self.removed)

    def follow(self, dotted: str) -> str:
        """Where a module, or something in one, is now."""
        parts = dotted.split(".")
        for length in range(len(parts), 0, -1):
            if place := self.places.get(".".join(parts[:length])):
                return ".".join([place, *parts[length:]])
        return dotted

    def qualname(self, old: str) -> str:
        return ".".join(self.names.get(part, part) for part in old.split("."))


@dataclass(frozen=True)
class _Member:
    owner: str  # a module's or a class's name
    name: str
    kind: str
    code: tuple[str, ...]  # its definition in words, without its own name


def detect(files: list[ChangedFile], before: Tree, after: Tree) -> Renames:
    renames = Renames()
    gone: list[_Member] = []
    fresh: list[_Member] = []
    for file in files:
        old_name, new_name = before.module_name(file.old.path), after.module_name(file.new.path)
        if file.old_path and file.new_path and old_name != new_name:
            renames.places[old_name] = new_name
        gone += _missing_from(file.new, file.old, old_name, imports_count=True)
        fresh += _missing_from(file.old, file.new, new_name, imports_count=False)
    for old, new in _pairs(gone, fresh, renames):
        renames.places[f"{old.owner}.{old.name}"] = f"{new.owner}.{new.name}"
        if old.name != new.name:
            renames.names[old.name] = new.name
    homes = {before.module_name(file.old.path): file.old for file in files}
    removed = {f"{old.owner}.{old.name}": homes[old.owner] for old in gone}
    renames.removed = {name: home for name, home in removed.items() if name not in renames.places}
    edited = {name: node for file in files for name, node in file.new.definitions.items()}
    for file in files:
        owners = {unit.scope.partition(".")[0] or unit.qualname for unit in file.old_units}
        for name, node in file.old.definitions.items():
            if name.partition(".")[0] in owners:
                now = renames.qualname(name)
                _compare(node, file.new.definitions.get(now) or edited.get(now), renames)
    return renames


def _compare(old: ast.stmt, new: ast.stmt | None, renames: Renames) -> None:
    if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
        was, now = _attributes(old), _attributes(new)
        gone = [member for name, member in was.items() if name not in now]
        fresh = [member for name, member in now.items() if name not in was]
        renames.names |= {a.name: b.name for a, b in _pairs(gone, fresh, renames)}
    elif isinstance(old, Function) and isinstance(new, Function):
        before, after = parameters(old), parameters(new)
        for first, second in zip(before, after, strict=False):
            if first not in after and second not in before:
                renames.keywords[first] = second


def _missing_from(other: Module, module: Module, owner: str, imports_count: bool) -> list[_Member]:
    """The module-level names that `module` defines and `other` does not."""

    def top_level(of: Module, with_imports: bool) -> dict[str, Unit]:
        return {
            name: unit
            for unit in of.units
            if not unit.scope
            and (with_imports or not isinstance(unit.node, ast.Import | ast.ImportFrom))
            for name in unit.names
        }

    kept = top_level(other, imports_count)
    units = top_level(module, False)
    return [_member(owner, name, unit.node) for name, unit in units.items() if name not in kept]


def _attributes(node: ast.ClassDef) -> dict[str, _Member]:
    found = {}
    for statement in node.body:
        if isinstance(statement, Function):
            found[statement.name] = _member("", statement.name, statement)
        for inner in walk(statement):
            if isinstance(inner, ast.Assign | ast.AnnAssign):
                for target in inner.targets if isinstance(inner, ast.Assign) else [inner.target]:
                    if isinstance(target, ast.Attribute):
                        found.setdefault(target.attr, _member("", target.attr, inner))
                    elif isinstance(target, ast.Name) and inner is statement:
                        found[target.id] = _member("", target.id, inner)
    return found


def _member(owner: str, name: str, node: ast.stmt) -> _Member:
    kind = "value" if isinstance(node, ast.Assign | ast.AnnAssign) else type(node).__name__
    code = shape(node, {name: "_"}).replace("(", ",").replace(")", ",").split(",")
    return _Member(owner, name, kind, tuple(word for word in code if word))


def _pairs(
    gone: list[_Member], fresh: list[_Member], renames: Renames
) -> Iterator[tuple[_Member, _Member]]:
    """Match by name, then by identical code, then by likeness."""
    for key in map(attrgetter, ("name", "code")):
        waiting: dict[object, list[_Member]] = {}
        for new in fresh:
            waiting.setdefault(key(new), []).append(new)
        unmatched = []
        for old in gone:
            if waiting.get(key(old)):
                yield old, waiting[key(old)].pop(0)
            else:
                unmatched.append(old)
        gone, fresh = unmatched, [new for members in waiting.values() for new in members]
    if len(gone) * len(fresh) > _MOST_PAIRS:
        return
    scored = [
        (
            SequenceMatcher(None, old.code, new.code, autojunk=False).quick_ratio()
            + 0.3 * (renames.follow(old.owner) == new.owner)
            + 0.2 * SequenceMatcher(None, old.name, new.name).ratio(),
            i,
            j,
        )
        for i, old in enumerate(gone)
        for j, new in enumerate(fresh)
        if old.kind == new.kind
    ]
    used_old, used_new = set(), set()
    for score, i, j in sorted(scored, reverse=True):
        if score >= 0.8 and i not in used_old and j not in used_new:
            used_old.add(i)
            used_new.add(j)
            yield gone[i], fresh[j]
