"""What a file imports, by absolute names."""

import ast

from pytest_reflexion.change.tree import Tree


def absolute(node: ast.ImportFrom, tree: Tree, path: str) -> str:
    """The module that a `from` import names."""
    if not node.level:
        return node.module or ""
    package = tree.module_name(path).split(".") + ["__init__"] * path.endswith("__init__.py")
    return ".".join([*package[: -node.level], *filter(None, [node.module])])


def imported_modules(tree: Tree, path: str) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(tree.module(path).tree):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = absolute(node, tree, path)
            names.update([module], (f"{module}.{alias.name}" for alias in node.names))
    return names
