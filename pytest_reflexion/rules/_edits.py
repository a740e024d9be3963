"""What several rules need to know about the code that a change wrote."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.syntax import Function, shape
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import Test


@dataclass(frozen=True)
class EditedTest:
    file: ChangedFile
    qualname: str
    node: Function
    old: Function | None
    tests: list[Test]  # several, when the function is inherited
    moved: bool  # the base has the same body somewhere


def edited_tests(evidence: Evidence) -> Iterator[EditedTest]:
    """The collected test functions that are new, or differ from the base."""
    files = {file.path: file for file in evidence.change.test_side if file.is_python}
    collected: dict[tuple[str, str], list[Test]] = {}
    for test in evidence.run.tests.values():
        for path in {test.path, test.home} & files.keys():
            collected.setdefault((path, test.function), []).append(test)
    old_units = (unit.node for file in files.values() for unit in file.old_units)
    old_bodies = {shape(node.body) for node in old_units if isinstance(node, Function)}
    for path, file in files.items():
        for unit in file.new_units:
            node = unit.node
            if isinstance(node, Function) and file.new.functions.get(unit.qualname) is node:
                named = collected.get((path, node.name), [])
                exact = [test for test in named if test.qualname == unit.qualname]
                inherited = [test for test in named if unit.first <= test.line <= unit.last]
                if tests := inherited or exact:
                    old = file.old.functions.get(unit.qualname)
                    moved = shape(node.body) in old_bodies
                    yield EditedTest(file, unit.qualname, node, old, tests, moved)


def edited_functions(evidence: Evidence) -> Iterator[tuple[ChangedFile, str, Function]]:
    """The source's functions that gained or lost a statement."""
    for file in evidence.change.source:
        edited = {line for unit in file.new_units for line in range(unit.first, unit.last + 1)}
        fresh = {node.lineno for node in evidence.change.new_statements[file.path]}
        for name, node in file.new.functions.items():
            if node.lineno in edited:
                old = file.old.functions.get(name)
                lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
                if shape(old.body) != shape(node.body) if old else not fresh.isdisjoint(lines):
                    yield file, name, node


def new_comments(evidence: Evidence, *words: str) -> Iterator[tuple[ChangedFile, int, str]]:
    """Comments with one of these words that the change added, rather than moved or re-wrapped."""
    files = [file for file in evidence.change.files if file.path.endswith((".py", ".pyi"))]

    def holds_one(text: str) -> bool:
        return any(word in text.lower() for word in words)

    spare = [
        file.old.comments.get(number)
        for file in files
        for number in file.removed_lines
        if holds_one(file.old.lines[number - 1])
    ]
    for file in files:
        for number in file.added_lines:
            comment = holds_one(file.new.lines[number - 1]) and file.new.comments.get(number)
            if comment and comment in spare:
                spare.remove(comment)
            elif comment:
                yield file, number, comment


def code(node: ast.AST, longest: int = 90) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return text if len(text) <= longest else text[: longest - 3] + "..."


def place_of(evidence: Evidence, test: str) -> tuple[str, int | None]:
    """Where a test stands today, or where it stood."""
    path, _, name = test.partition("::")
    name = name.partition("[")[0]
    path = next((file.path for file in evidence.change.files if file.old_path == path), path)
    if today := evidence.run.tests.get(f"{path}::{name}"):
        return (path, today.line if today.home == path else None)
    node = evidence.change.after.module(path).functions.get(name.replace("::", "."))
    return path, node.lineno if node else None


def short(tests: list[str]) -> list[str]:
    return [test.partition("::")[2] or test for test in tests]
