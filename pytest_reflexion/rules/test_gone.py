"""A test that ran on the base was deleted, or is no longer collected.

A test that was renamed, moved, or merged into parameters or a helper is not gone: it is enough
that its values, and the calls that it made, all stand in tests that the change wrote.

    - def test_refund(): ...

Restore it. If its feature was removed too, or another test covers it, waive the flag.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy

from pytest_reflexion.change.assertions import assertions
from pytest_reflexion.change.members import Members
from pytest_reflexion.change.module import Module, parse
from pytest_reflexion.change.syntax import (
    Definition,
    Function,
    calls,
    last_name,
    literals,
    shape,
    words,
)
from pytest_reflexion.evidence import Evidence, Lost
from pytest_reflexion.flags import some, subject
from pytest_reflexion.observation import RAN
from pytest_reflexion.rules._edits import edited_tests, place_of, short
from pytest_reflexion.rules._support import Support
from pytest_reflexion.rules.rule import Sighting, rule

_TRIVIAL = {"", 0, 1}
_RESTING = re.compile(r"(?:importor)?skip(?:[iI]f|Unless|Test)?|xfail|expectedFailure|__test__")


@rule("test-gone", "restore it.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    gone = [lost for lost in evidence.promises.lost if lost.now is None]
    heirs = _Heirs(evidence) if gone else None
    by_file: dict[str, list[str]] = {}
    for lost in gone:
        path = place_of(evidence, lost.test.key)[0]
        if path not in evidence.run.skips and not (heirs and heirs.carry_on(lost)):
            by_file.setdefault(path, []).extend(lost.test.key + case for case in lost.cases)
    for tests in by_file.values():
        path, line = place_of(evidence, tests[0])
        state = "no longer collected" if line else "gone"
        message = f"{subject(short(tests))} {state}, after running on {evidence.change.base.name}"
        if heirs and (lacking := heirs.lacking.get(tests[0].partition("[")[0])):
            message += f".\nNo test that the change wrote has {some(lacking)}"
        yield Sighting(path, line, message, short(tests))


class _Heirs:
    """The running tests that the change wrote, with the helpers, fixtures and data they use."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, change = evidence, evidence.change
        running = [test for test in evidence.run.tests.values() if test.cases_that(RAN)]
        self._bodies = {(test.home, test.function) for test in running}
        self._homes = {(test.home, test.name, test.path) for test in running}
        # Test modules that did not change have nothing new to offer; shared helpers may.
        paths = {*evidence.run.modules, *change.by_path} & {*change.after.python_files}
        modules = [
            change.after.module(path)
            for path in sorted(filter(change.roles.is_test_side, paths))
            if path in change.by_path or not change.roles.looks_like_test_module(path)
        ]
        support = Support(modules, change.roles)
        written: list[ast.AST] = [
            edit.node
            for edit in edited_tests(evidence)
            if any(test.cases_that(RAN) for test in edit.tests)
        ]
        self._texts = [f.new.text for f in change.test_side if not f.is_python and f.added_lines]
        # A test also takes on more when a table, a fixture or a hook gives it more parameters.
        grown = [unit.node for file in change.test_side for unit in file.new_units]
        grown = [node for node in grown if not change.roles.is_test_function(node)]
        for test in running if grown or self._texts else ():
            if "" not in test.cases and (node := _find(change.after.module(test.home), test.name)):
                feeds = support.behind(*node.decorator_list, node.args)
                written += [node] * bool(self._texts or any(each in grown for each in feeds))
        for test in running:
            if test.doctest and test.path in change.by_path:
                written += _examples(change.after.module(test.path).text)
        code = support.behind(*written, *_in_other_members(evidence))
        self.lacking: dict[str, list[str]] = {}  # by test, the values that a likely heir lacks
        self._literals = literals(*code)
        self._words = words(*code)
        self._texts += [text for text in self._literals if isinstance(text, str)]

    def carry_on(self, lost: Lost) -> bool:
        change, test = self._evidence.change, lost.test
        module = change.before.module(test.home)
        if test.doctest:
            code = self._doctest(lost, module)
        elif node := _find(module, test.name):
            if self._has_twin(lost, module, node):
                return True
            code = _essence(node, module)
        else:
            return False
        # Among parameters, 0 and "" are the edge cases that matter most.
        values = literals(*code) - (set() if len(lost.cases) < len(test.cases) else _TRIVIAL)
        names = {change.renames.qualname(last_name(call)) for call in calls(*code)}
        names &= change.source_names
        if self._is_unedited(lost) and len(lost.cases) < len(test.cases):
            # Its code is the same, so the parameters came from elsewhere, and their ids must do.
            values = {part for case in lost.cases for part in case.strip("[]").split("-")}
            return all(self._holds(value) for value in values - {""}) and bool(self._words)
        if not (values or names):
            return words(*code) <= self._words and bool(code)
        lacking = sorted(repr(value)[:40] for value in values if not self._holds(value))
        if names and names <= self._words:
            self.lacking[test.key] = lacking
        return names <= self._words and not lacking

    def _holds(self, value: object) -> bool:
        if value in self._literals or str(value) in map(str, self._literals):
            return True
        if isinstance(value, str):
            renamed = self._evidence.change.renames.qualname(value)
            if renamed in self._words or (len(value) > 3 and any(value in t for t in self._texts)):
                return True
        alone = re.compile(rf"(?<![\w.]){re.escape(str(value))}(?!\w|\.\d)")
        return any(alone.search(text) for text in self._texts)

    def _is_unedited(self, lost: Lost) -> bool:
        change = self._evidence.change
        old, new = (
            _find(t.module(lost.test.home), lost.test.name) for t in (change.before, change.after)
        )
        return bool(old and new and shape(old) == shape(new))

    def _has_twin(self, lost: Lost, module: Module, node: Function) -> bool:
        """Is its very code still run: under another name, or by a class that was renamed?"""
        change, test = self._evidence.change, lost.test
        path = next((file.path for file in change.files if file.old_path == test.home), test.home)
        today = change.after.module(path)
        content = shape([node.args, node.decorator_list, node.body])
        for name, other in today.functions.items():
            if shape([other.args, other.decorator_list, other.body]) != content:
                continue
            if other.name != node.name and name.rpartition(".")[0] == _class_of(test.name):
                if (path, other.name) in self._bodies:
                    return True  # renamed, or a duplicate of one that stays
            elif other.name == node.name and self._has_new_class(lost, path):
                return True
        return False

    def _has_new_class(self, lost: Lost, home: str) -> bool:
        before = self._evidence.change.before
        return any(
            (where, name.rpartition("::")[2]) == (home, lost.test.function)
            and "::" in name
            and _class_of(name) not in before.module(path).definitions
            and len(self._evidence.run.tests[f"{path}::{name}"].cases) >= len(lost.test.cases)
            for where, name, path in self._homes
        )

    def _doctest(self, lost: Lost, module: Module) -> list[ast.AST]:
        if not module.syntax:
            return _examples(module.text)
        name = lost.test.name.removeprefix(self._evidence.change.before.module_name(module.path))
        holder = module.definitions.get(name.lstrip("."), module.syntax)
        return _examples(ast.get_docstring(holder) or "")


def _in_other_members(evidence: Evidence) -> Iterator[Function]:
    """The tests that the change wrote in, or moved to, members whose own runs will run them."""
    change, members = evidence.change, Members(evidence.change.after, ())
    theirs = set().union(*map(members.tests_of, evidence.others))
    for path in filter(members.is_searched, theirs & change.by_path.keys()):
        file = change.by_path[path]
        setting = [u for u in file.new.units if not isinstance(u.node, Function | ast.ClassDef)]
        if any(_RESTING.search(unit.text) for unit in setting if not unit.is_import):
            continue
        for unit in file.new_units if file.old_path == path else file.new.units:
            owner = file.new.definitions.get(unit.scope[:-1])
            if change.roles.is_test_function(node := unit.node) and _may_run(node, owner):
                yield node


def _may_run(test: Function, owner: Definition | None) -> bool:
    if isinstance(owner, ast.ClassDef) and not (owner.name.startswith("Test") or owner.bases):
        return False
    return not any(map(_RESTING.fullmatch, words(test, *(owner.decorator_list if owner else ()))))


def _class_of(name: str) -> str:
    return name.rpartition("::")[0].replace("::", ".")


def _find(module: Module, name: str) -> Function | None:
    function = name.rpartition("::")[2]
    inherited = (node for node in module.functions.values() if node.name == function)
    return module.functions.get(name.replace("::", ".")) or next(inherited, None)


def _essence(node: Function, module: Module) -> list[ast.AST]:
    """A test's statements and parameters, without messages, ids and marks."""
    copy = deepcopy(node)
    for assertion in assertions(copy):
        if isinstance(assertion.node, ast.Assert):
            assertion.node.msg = None
        elif isinstance(assertion.node, ast.Call) and isinstance(assertion.claim, ast.Compare):
            del assertion.node.args[2:]
    for call in calls(copy):
        call.keywords = [k for k in call.keywords if k.arg not in ("id", "ids", "msg", "reason")]
    tables = [call.args[1] for call in calls(*copy.decorator_list) if len(call.args) > 1]
    named = [module.constants[name] for name in words(*tables) & module.constants.keys()]
    return [*copy.body, *tables, *named]


def _examples(text: str) -> list[ast.AST]:
    """A doctest's examples as code, with each expected output as a value."""
    code: list[ast.AST] = []
    for source, output in re.findall(
        r"(?m)^\s*>>> (.*)\n?[ \t]*((?!>>>|\.\.\.|\"\"\")\S.*)?", text
    ):
        code += [parse(source) or ast.Pass()]
        with suppress(ValueError, SyntaxError):
            ast.literal_eval(output)
            code.append(ast.parse(output, mode="eval"))
    return code
