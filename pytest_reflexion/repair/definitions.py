"""Put whole functions and classes into a module, in place of their namesakes.

Small models seldom manage a SEARCH block, and wrap their code in examples. Those are left out.
"""

import ast
import sys
import textwrap

from pytest_reflexion.change.module import Module, Unit
from pytest_reflexion.change.syntax import Definition, Function, first_line, is_docstring, words


def names(code: str) -> set[str]:
    units = _parsed(code).units
    return {n for u in units if isinstance(u.node, Definition) and not _is_test(u) for n in u.names}


def merged(module: Module, code: str) -> str:
    if not (module.path.endswith(".py") and module.text.strip() and module.syntax):
        return code  # there is nothing to merge into
    given = _parsed(code)
    if not given.syntax:
        return f"{module.text}\n{code}"  # so that the tests name the mistake
    wanted = [unit for unit in given.units if _is_wanted(unit, given, module)]
    if wanted == given.units and _is_whole(given, module) and ">>> " not in module.text:
        return given.text
    added: list[str] = []
    for unit in wanted:
        if unit.scope.partition(".")[0] not in added:  # a new class brings its members along
            old = _namesake(unit, module)
            added += [] if old else unit.names
            module = Module(module.path, _put(unit, given, old, module))
    return module.text


def _parsed(code: str) -> Module:
    return Module("reply.py", textwrap.dedent(code))


def _is_test(unit: Unit) -> bool:
    return unit.qualname.lower().startswith("test")


def _is_whole(given: Module, module: Module) -> bool:
    """It is the file, rewritten: nothing is missing but imports that it no longer needs."""
    bound = {unit.scope + name for unit in given.units for name in unit.names}
    shapes, used = {unit.shape for unit in given.units}, words(given.tree)

    def is_kept(unit: Unit) -> bool:
        needed = [name for name in unit.names if name in used or not unit.is_import]
        return unit.shape in shapes or (
            bool(unit.names) and {unit.scope + n for n in needed} <= bound
        )

    def explanations(each: Module) -> int:
        return len(each.comments) + sum(map(is_docstring, ast.walk(each.tree)))

    return all(map(is_kept, module.units)) and explanations(given) >= explanations(module)


def _is_wanted(unit: Unit, given: Module, module: Module) -> bool:
    if _namesake(unit, module) or any(unit.shape == each.shape for each in module.units):
        return True
    if isinstance(unit.node, Definition) or unit.scope:
        return not _is_test(unit)
    # What only the examples use is one of them.
    users = [
        each for each in given.units if isinstance(each.node, Definition) or each.qualname.isupper()
    ]
    used = {word for each in (*users, *module.units) if each is not unit for word in each.words}
    defined = {name for each in module.units if not each.is_import for name in each.names}
    return bool(used.intersection(unit.names) - defined)


def _namesake(unit: Unit, module: Module) -> Unit | None:
    alike = [
        each
        for each in module.units
        if each.is_import == unit.is_import and each.scope == unit.scope
    ]
    if unit.is_import:
        source = getattr(unit.node, "module", None)
        alike = [
            each
            for each in alike
            if getattr(each.node, "module", None) == source or each.names == unit.names
        ]
        return next((each for each in alike if set(each.names) <= set(unit.names)), None)
    found = [each for each in alike if unit.names and each.qualname == unit.qualname]
    if not found and isinstance(unit.node, Function) and not unit.scope:  # a method, given bare
        found = [each for each in module.units if each.names == unit.names and each.scope]
        return found[0] if len(found) == 1 else None
    # A property's getter and setter have one name.
    twins = [each for each in found if _decorators(each) == _decorators(unit)]
    return next(reversed(twins or found), None)


def _decorators(unit: Unit) -> list[str]:
    return [ast.dump(node) for node in getattr(unit.node, "decorator_list", [])]


def _put(unit: Unit, given: Module, old: Unit | None, module: Module) -> str:
    lines = module.text.removesuffix("\n").split("\n")
    last = unit.last if old else unit.node.end_lineno or unit.last
    new = textwrap.dedent("\n".join(given.lines[unit.first - 1 : last])).rstrip()
    # A bare `class Name:` only says where the methods under it go.
    is_bare = isinstance(unit.node, ast.ClassDef) and not unit.words
    if (old and is_bare) or any(
        (unit.scope, unit.shape) == (u.scope, u.shape)
        for u in module.units
        if old or not isinstance(unit.node, Definition)
    ):
        return module.text
    if old:
        new = textwrap.indent(_with_docstring(new, old, module), " " * old.node.col_offset)
        lines[old.first - 1 : old.last] = new.split("\n")
    elif owner := module.definitions.get(unit.scope.rstrip(".")):
        indented = textwrap.indent(new, " " * owner.body[0].col_offset)
        lines.insert(owner.end_lineno or len(lines), f"\n{indented}")
    elif isinstance(unit.node, Definition):
        lines.append(f"\n\n{new}")
    else:
        lines.insert(_place_for(unit, module), new)
    return "\n".join(lines) + "\n"


def _with_docstring(new: str, old: Unit, module: Module) -> str:
    """Models drop it to save words. One with examples is a test, so it stays in any case."""
    node = next(iter(_parsed(new).tree.body), None)
    if not (isinstance(node, Function) and isinstance(old.node, Function)):
        return new
    first, docstring = node.body[0], old.node.body[0]
    if not is_docstring(docstring) or first.lineno == node.lineno:
        return new
    if is_docstring(first) and ">>> " not in ast.unparse(docstring):
        return new
    kept = textwrap.dedent("\n".join(module.lines[docstring.lineno - 1 : docstring.end_lineno]))
    lines = new.split("\n")
    start = first_line(first) - 1
    end = first.end_lineno if is_docstring(first) else start
    lines[start:end] = [textwrap.indent(kept, " " * first.col_offset)]
    return "\n".join(lines)


def _place_for(unit: Unit, module: Module) -> int:
    """An import goes among its kind, in order. A constant goes below all that it uses."""
    end = 0
    for node in module.tree.body:
        if not (is_docstring(node) or isinstance(node, ast.Import | ast.ImportFrom)):
            break
        if unit.is_import and not is_docstring(node) and _order(node) > _order(unit.node):
            return end or node.lineno - 1
        end = node.end_lineno or end
    needed = [
        u
        for u in module.units
        if not (u.scope or unit.is_import) and unit.words.intersection(u.names)
    ]
    return max([end, *(each.node.end_lineno or 0 for each in needed)])


def _order(node: ast.stmt) -> tuple[bool, bool, bool, str]:
    """As isort has it, near enough: the standard library first, and plain imports before `from`."""
    source = getattr(node, "module", None) or ast.unparse(node).split()[1]
    is_standard = source.partition(".")[0] in sys.stdlib_module_names
    return source != "__future__", not is_standard, isinstance(node, ast.ImportFrom), source
