"""Doctests are promises that live in the source, so the base's are grafted onto the new code."""

import ast

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.renames import Renames
from pytest_reflexion.change.syntax import is_docstring
from pytest_reflexion.replay.rewrite import renamed_text


def graft(file: ChangedFile, renames: Renames) -> bytes | None:
    """The new file with the base's examples, or None where it has them all already."""
    if ">>> " not in file.old.text or not file.new.syntax:
        return None
    holders, promises = _holders(file.new), {}
    for old_name, old in _holders(file.old).items():
        promise, name = ast.get_docstring(old) or "", renames.qualname(old_name)
        if ">>> " in promise and name in holders:
            now = ast.get_docstring(holders[name]) or ""
            if promise != now and _examples(promise) != _examples(now):
                if _examples(renamed := renamed_text(promise, renames)) != _examples(now):
                    promises[name] = renamed
    if not promises:
        return None
    copy = Module(file.new.path, file.new.text)
    for name, holder in _holders(copy).items():
        if name in promises:
            holder.body[: is_docstring(holder.body[0])] = [ast.Expr(ast.Constant(promises[name]))]
    return ast.unparse(copy.tree).encode()


def _holders(
    module: Module,
) -> dict[str, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef]:
    return {"": module.tree, **module.definitions} if module.tree.body else {}


def examples(module: Module) -> list[object]:
    """All that the module's docstrings promise."""
    docstrings = (ast.get_docstring(node) or "" for node in _holders(module).values())
    return [example for text in docstrings if ">>> " in text for example in _examples(text)]


def _examples(docstring: str) -> list[object]:
    import doctest  # it brings unittest and pdb along

    try:
        found = doctest.DocTestParser().get_examples(docstring)
    except ValueError:
        return [docstring]
    return [(example.source, example.want) for example in found]
