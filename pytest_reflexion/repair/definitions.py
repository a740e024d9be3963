"""Put whole functions and classes into a module, in place of their namesakes.

Small models seldom manage a SEARCH block, and wrap their code in examples. Those are left out.
"""

import ast
import textwrap

from pytest_reflexion.change.syntax import (
    Definition,
    Function,
    Module,
    Unit,
    first_line,
    is_docstring,
)


def names(code: str) -> set[str]:
    units = Module("reply.py", textwrap.dedent(code)).units
    return {
        name for u in units if isinstance(u.node, Definition) for name in u.names if not _is_test(u)
    }


def merged(module: Module, code: str) -> str:
    if not (module.path.endswith(".py") and module.text.strip() and module.syntax):
        return code  # there is nothing to merge into
    given = Module("reply.py", textwrap.dedent(code))
    if not given.syntax:
        return f"{module.text}\n{code}"  # so that the tests name the mistake
    used = {
        word for unit in given.units if isinstance(unit.node, Definition) for word in unit.words
    }
    added: list[str] = []
    for unit in given.units:
        if unit.scope.partition(".")[0] not in added and _is_wanted(unit, used, module):
            old = _namesake(unit, module)
            added += [] if old else unit.names
            module = Module(module.path, _put(unit, given, old, module))
    return module.text


def _is_test(unit: Unit) -> bool:
    return unit.qualname.lower().startswith("test")


def _is_wanted(unit: Unit, used: set[str], module: Module) -> bool:
    if unit.is_import:
        known = {name for each in module.units for name in each.names}
        return bool(used.intersection(unit.names) - known)
    if isinstance(unit.node, Definition):
        return bool(_namesake(unit, module)) or not _is_test(unit)
    return bool(
        unit.names and (unit.scope or used.intersection(unit.names) or _namesake(unit, module))
    )


def _namesake(unit: Unit, module: Module) -> Unit | None:
    found = [each for each in module.units if each.qualname == unit.qualname and not each.is_import]
    if not found and isinstance(unit.node, Function) and not unit.scope:  # a method, given bare
        found = [each for each in module.units if each.names == unit.names and each.scope]
        return found[0] if len(found) == 1 else None
    # A property's getter and setter have one name.
    marks = ast.dump(ast.Tuple(getattr(unit.node, "decorator_list", [])))
    alike = [
        e for e in found if ast.dump(ast.Tuple(getattr(e.node, "decorator_list", []))) == marks
    ]
    return next(reversed(alike or found), None)


def _put(unit: Unit, given: Module, old: Unit | None, module: Module) -> str:
    lines = module.text.removesuffix("\n").split("\n")
    whole = unit.last if old else unit.node.end_lineno or unit.last
    new = textwrap.dedent("\n".join(given.lines[unit.first - 1 : whole])).rstrip()
    if old and isinstance(old.node, ast.ClassDef):
        return module.text  # its members follow, one by one
    if old:
        new = _with_docstring(new, old, module)
        lines[old.first - 1 : old.last] = textwrap.indent(new, " " * old.node.col_offset).split(
            "\n"
        )
    elif owner := module.definitions.get(unit.scope.rstrip(".")):
        indented = textwrap.indent(new, " " * owner.body[0].col_offset)
        lines.insert(owner.end_lineno or len(lines), f"\n{indented}")
    elif isinstance(unit.node, Definition):
        lines.append(f"\n\n{new}")
    else:
        lines.insert(_end_of_imports(module), new)
    return "\n".join(lines) + "\n"


def _with_docstring(new: str, old: Unit, module: Module) -> str:
    """Models drop it to save words, and it is the user's."""
    node = next(iter(Module("reply.py", new).tree.body), None)
    if not (isinstance(node, Function) and isinstance(old.node, Function)):
        return new
    first, docstring = node.body[0], old.node.body[0]
    if is_docstring(first) or not is_docstring(docstring) or first.lineno == node.lineno:
        return new
    kept = textwrap.dedent("\n".join(module.lines[docstring.lineno - 1 : docstring.end_lineno]))
    lines = new.split("\n")
    lines.insert(first_line(first) - 1, textwrap.indent(kept, " " * first.col_offset))
    return "\n".join(lines)


def _end_of_imports(module: Module) -> int:
    end = 0
    for node in module.tree.body:
        if not (is_docstring(node) or isinstance(node, ast.Import | ast.ImportFrom)):
            break
        end = node.end_lineno or end
    return end
