"""The helpers, fixtures and tables that a test draws on."""

import ast

from pytest_reflexion.change.module import Module
from pytest_reflexion.change.roles import Roles
from pytest_reflexion.change.syntax import words


class Support:
    def __init__(self, modules: list[Module], roles: Roles) -> None:
        self._by_name: dict[str, list[ast.AST]] = {}
        for unit in (unit for module in modules for unit in module.units):
            node, names = unit.node, unit.names
            if isinstance(node, ast.ClassDef) and node.name.startswith("Test"):
                self._by_name.setdefault("self", []).extend(node.decorator_list)
            elif not roles.is_test_function(node):
                if names == ["pytest_generate_tests"]:  # it supplies the arguments that it names
                    names = [name.strip() for word in unit.words for name in word.split(",")]
                for name in names:
                    asked = "self" if name.lower().startswith("setup") else name
                    self._by_name.setdefault(asked, []).append(node)

    def behind(self, *tests: ast.AST) -> list[ast.AST]:
        """The tests, and all that they reach by name."""
        found: list[ast.AST] = []
        pending, seen = list(tests), set[str]()
        while pending:
            found += pending
            names = words(*pending) - seen
            seen |= names
            pending = [node for name in names for node in self._by_name.get(name, [])]
        return found
