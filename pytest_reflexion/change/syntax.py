"""Questions about Python syntax, and ways to compare code whatever its layout."""

import ast
from collections.abc import Iterable, Iterator, Mapping

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_NOISE = ("ctx", "kind", "type_comment")


def first_line(node: ast.stmt) -> int:
    return min([node.lineno] + [item.lineno for item in getattr(node, "decorator_list", [])])


def is_docstring(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, str)
    )


def without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    return [node for node in body if not is_docstring(node)]


def shape(node: object, renamed: Mapping[str, str] | None = None, header_only: bool = False) -> str:
    """Equal for code that differs only in layout, comments, docstrings and the given renames."""
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        skipped = _NOISE + _BLOCKS * header_only
        # Lists, since a generator would recurse through C, where Python allows far less depth.
        parts = [shape(v, renamed) for name, v in ast.iter_fields(node) if name not in skipped]
        return f"{type(node).__name__}({','.join(parts)})"
    if isinstance(node, list):
        return f"[{','.join([shape(item, renamed) for item in node if not is_docstring(item)])}]"
    return renamed.get(node, node) if renamed and isinstance(node, str) else str(node)


def statements(node: ast.AST) -> Iterator[ast.stmt | ast.ExceptHandler]:
    """A statement and all within it, in order."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt | ast.ExceptHandler) and not is_docstring(node):
            yield node
        pending += reversed([child for block in _BLOCKS for child in getattr(node, block, [])])


def walk(*nodes: ast.AST) -> Iterator[ast.AST]:
    for node in nodes:
        yield from ast.walk(node)


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Like `walk`, but not into the functions and classes that are defined on the way."""
    pending = list(nodes)[::-1]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Definition | ast.Lambda):
            pending += reversed(list(ast.iter_child_nodes(node)))


def bound_names(node: ast.stmt) -> list[str]:
    names = []
    for inner in own_nodes([node]):
        if isinstance(inner, Definition):
            names.append(inner.name)
        elif isinstance(inner, ast.alias):
            names.append(inner.asname or inner.name.partition(".")[0])
        elif isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store):
            names.append(inner.id)
    return names


def parameters(function: Function) -> list[str]:
    arguments = function.args
    return [arg.arg for arg in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]


def words(*nodes: ast.AST) -> set[str]:
    """Every name that the code mentions. Strings count: they name fixtures, files and variables."""
    found = set()
    for node in walk(*nodes):
        if isinstance(node, ast.Name):
            found.add(node.id)
        elif isinstance(node, ast.Attribute):
            found.add(node.attr)
        elif isinstance(node, ast.arg | ast.keyword) and node.arg:
            found.add(node.arg)
        elif isinstance(node, ast.alias):
            found.add(node.name)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.add(node.value)
    return found


def literals(*nodes: ast.AST) -> set[object]:
    """The strings, bytes and numbers in the code, without signs."""
    prose = {id(n.value) for n in walk(*nodes) if isinstance(n, ast.Expr) and is_docstring(n)}
    return {
        node.value
        for node in walk(*nodes)
        if isinstance(node, ast.Constant)
        and type(node.value) in (str, bytes, int, float)
        and id(node) not in prose
    }


def dotted(node: ast.AST | None) -> str:
    """`a.b.c` for a chain of names, looking through calls; a leading dot for any other start."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    if isinstance(node, ast.Call):
        return dotted(node.func)
    if isinstance(node, ast.Subscript | ast.Await):
        return dotted(node.value)
    return ""


def last_name(node: ast.AST | None) -> str:
    return dotted(node).rpartition(".")[2]


def calls(*nodes: ast.AST) -> Iterator[ast.Call]:
    return (node for node in walk(*nodes) if isinstance(node, ast.Call))


def decorators(node: Definition) -> set[str]:
    return {last_name(decorator) for decorator in node.decorator_list}


def is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and words(node.test) == {"__name__", "__main__"}


def definitions(node: ast.AST, scope: str) -> Iterator[tuple[str, Definition]]:
    for block in _BLOCKS:
        for child in getattr(node, block, []):
            if isinstance(child, Definition):
                yield scope + child.name, child
            if isinstance(child, ast.ClassDef):
                yield from definitions(child, f"{scope}{child.name}.")
            elif not isinstance(child, Function):
                yield from definitions(child, scope)
