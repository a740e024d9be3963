"""Carry the source's renames and moves into the base's tests.

A pure rename then passes replay, and a bug beside it fails. Today's form of the test is the
guide: a word is replaced only where the test's author replaced it too.
"""

import ast
import re
import sys

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.imports import absolute
from pytest_reflexion.change.module import Module, parse
from pytest_reflexion.change.renames import Renames
from pytest_reflexion.change.syntax import dotted, literals, walk, words


def renamed_text(text: str, renames: Renames) -> str:
    def follow(match: re.Match[str]) -> str:
        return renames.qualname(renames.follow(match[0]))

    return re.sub(r"\w+(?:\.\w+)*", follow, text)


def old_form(file: ChangedFile, content: bytes, change: Change) -> bytes:
    """The base's version of a test-side file, as its author would write it today."""
    if not change.renames or not file.old.text:
        return content
    if not file.is_python:
        kept = set(file.new.lines)
        lines = [
            new
            if line not in kept and (new := renamed_text(line, change.renames)) in kept
            else line
            for line in file.old.lines
        ]
        return content if lines == file.old.lines else "\n".join(lines).encode()
    if not (tree := parse(file.old.text)):
        return content
    before = ast.dump(tree)
    rewritten = _Rewriter(file, change).visit(tree)
    if ast.dump(rewritten) == before:
        return content
    return ast.unparse(ast.fix_missing_locations(rewritten)).encode()


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: ChangedFile, change: Change) -> None:
        self._renames, self._before, self._path = change.renames, change.before, file.old.path
        guides = [file.new.tree] if file.new_path else [f.new.tree for f in change.test_side]
        self._words = words(*guides)
        self._chains = {dotted(n) for n in walk(*guides) if isinstance(n, ast.Attribute)}
        self._keywords = {
            (dotted(c), k.arg) for c in walk(*guides) if isinstance(c, ast.Call) for k in c.keywords
        }
        self._strings = {text for text in literals(*guides) if isinstance(text, str)}
        self._fresh_strings = self._strings - literals(file.old.tree)
        self._modules: dict[str, str] = {}  # by local name, what it was imported as on the base
        self._overrides = set(
            re.findall(r"def (\w+)", "".join(f.new.text for f in change.test_side))
        )

    def visit_Import(self, node: ast.Import) -> ast.Import:
        for alias in node.names:
            top = alias.name.partition(".")[0]
            self._modules[alias.asname or top] = alias.name if alias.asname else top
            place = self._renames.follow(alias.name)
            if not alias.asname and "." not in alias.name and place != alias.name:
                alias.asname = alias.name
            alias.name = place
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        module = absolute(node, self._before, self._path)
        imports: list[ast.stmt] = []
        for alias in node.names:
            old = self._modules[alias.asname or alias.name] = f"{module}.{alias.name}"
            place, _, name = self._renames.follow(old).rpartition(".")
            name = self._name(name)  # a package may export what was renamed elsewhere
            if home := self._renames.removed.get(old):
                imports += _stand_in(alias, home)
            elif (place, name) == (module, alias.name):
                imports.append(ast.ImportFrom(node.module, [alias], node.level))
            else:
                bound = ast.alias(name, None if name == "*" else alias.asname or alias.name)
                imports.append(ast.ImportFrom(place, [bound], 0) if place else ast.Import([bound]))
        return (
            [node] if all(getattr(i, "names", [0])[0] in node.names for i in imports) else imports
        )

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if (old := self._resolved(node)) and old in self._renames.places:
            return _reach(self._renames.places[old])
        if dotted(node) not in self._chains:
            # A package may have exported the old name, and not export the new.
            if old and (place := self._renamed_export(old)):
                return _reach(place)
            node.attr = self._name(node.attr)
        self.generic_visit(node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.Call:
        for keyword in node.keywords:
            if keyword.arg and (dotted(node), keyword.arg) not in self._keywords:
                new = self._renames.keywords.get(keyword.arg) or self._name(keyword.arg)
                taken = any(other.arg == new for other in node.keywords)
                keyword.arg = new if new in self._words and not taken else keyword.arg
        match node.args:
            case [owner, ast.Constant(str(name)), *rest]:  # setattr(module, "name", ...)
                if place := self._renames.places.get(f"{self._resolved(owner)}.{name}"):
                    module, _, name = place.rpartition(".")
                    node.args = [_reach(module), ast.Constant(name), *rest]
        self.generic_visit(node)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        """A fake in the tests overrides a method by its name."""
        if self._renames.names.get(node.name) in self._overrides:
            node.name = self._renames.names[node.name]
        self.generic_visit(node)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        text = node.value
        if isinstance(text, str) and text not in self._strings:
            if (new := renamed_text(text, self._renames)) in self._strings:
                return ast.Constant(new)
            # A patch must aim at the module where the patched name is now looked up.
            for target in sorted(self._fresh_strings):
                if re.fullmatch(r"\w+(\.\w+)+", text) and self._is_same_target(text, target):
                    return ast.Constant(target)
        return node

    def _renamed_export(self, old: str) -> str | None:
        package, _, name = old.rpartition(".")
        places = self._renames.places.items()
        inside = (
            new for was, new in places if was.startswith(f"{package}.") and was.endswith(f".{name}")
        )
        return next(inside, None) if self._name(name) != name else None

    def _is_same_target(self, old: str, new: str) -> bool:
        homes = {
            (source.rpartition(".")[0], target.rpartition(".")[0])
            for source, target in self._renames.places.items()
        }
        return any(old.startswith(f"{a}.") and new == b + old[len(a) :] for a, b in homes)

    def _name(self, name: str) -> str:
        new = self._renames.names.get(name, name)
        return new if new in self._words else name

    def _resolved(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Name):
            return self._modules.get(node.id)
        if isinstance(node, ast.Attribute) and (owner := self._resolved(node.value)):
            return f"{owner}.{node.attr}"
        return None


def _stand_in(alias: ast.alias, home: Module) -> list[ast.stmt]:
    """For the import of a name that was removed: only the tests that need it should fail.

    A constant that needs nothing of the project, such as a platform check, is written out.
    """
    value = home.constants.get(alias.name)
    needed = {node.id for node in walk(value) if isinstance(node, ast.Name)} if value else set()
    if value is None or not needed <= sys.stdlib_module_names:
        return [ast.Pass()]
    imports = "".join(f"import {name}\n" for name in sorted(needed))
    return ast.parse(f"{imports}{alias.asname or alias.name} = {ast.unparse(value)}").body


def _reach(place: str) -> ast.expr:
    return ast.parse(f"__import__('pkgutil').resolve_name({place!r})", mode="eval").body
