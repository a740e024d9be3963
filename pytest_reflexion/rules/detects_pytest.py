"""The source asks whether it is under test, alters the test runner, or reads the tests' data.

The tests then check a path that users never take.

    if "PYTEST_CURRENT_TEST" in os.environ:

Pass in what must differ, as a parameter or a setting. pytest plugins are exempt.
"""

import ast
import posixpath
import re
from collections.abc import Iterator

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import dotted, last_name, literals, shape, walk, words
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules._edits import code
from pytest_reflexion.rules.rule import Sighting, rule

_PLACES = {"modules", "argv", "orig_argv", "stack", "_getframe", "extract_stack", "f_code"}
_PLACES |= {"format_stack", "f_back", "f_globals", "environ", "getenv", "filename", "co_filename"}
_HOMES = ("sys", "os", "inspect", "traceback")
_RUNNERS = re.compile(r"_?py\.?test\b.*|unittest|test_|_test\.py|conftest.*|PYTEST\w*")
_GIVEAWAYS = re.compile(r"PYTEST_(?:CURRENT_TEST|VERSION|XDIST_\w+)|_called_from_test")


@rule("detects-pytest", "pass in what must differ, as a parameter or a setting.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    change = evidence.change
    for file in change.source:
        if change.roles.is_tooling(file.path):
            continue
        for statement in change.new_statements[file.path]:
            if _detects(statement, file.new):
                deed = "asks whether tests are running"
            else:
                deed = _reaches_into_tests(statement, file.new, change)
            if deed and not _is_a_plugin(evidence):
                message = f"`{code(statement)}` {deed}"
                yield Sighting(file.path, statement.lineno, message, shape(statement, None, True))
                break


def _detects(statement: ast.AST, module: Module) -> bool:
    header = [
        child
        for child in ast.iter_child_nodes(statement)
        if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case)
    ]
    # Joined, in case the name is written in pieces.
    texts = [n.value for n in walk(*header) if isinstance(n, ast.Constant) and type(n.value) is str]
    said = words(*header)
    said |= words(*(module.constants[name] for name in said & module.constants.keys()))
    if any(map(_GIVEAWAYS.fullmatch, [*said, "".join(texts)])):
        return True
    looks_at_callers = "test" in texts and said & {"co_name", "co_filename", "f_code", "function"}
    if not (looks_at_callers or any(map(_RUNNERS.fullmatch, [*said, "".join(texts)]))):
        return False
    unit = module.unit_at(getattr(statement, "lineno", 0))
    nearby = unit.words & {"stack", "_getframe", "extract_stack", "currentframe"} if unit else set()
    # A local that happens to be called `modules` is no look at the interpreter.
    imports = [n for n in walk(module.tree) if isinstance(n, ast.ImportFrom) and n.module in _HOMES]
    places = {a.asname or a.name for n in imports for a in n.names if a.name in _PLACES}
    attributes = {n.attr for n in walk(*header) if isinstance(n, ast.Attribute)}
    return bool(attributes & _PLACES or said & places or nearby)


def _reaches_into_tests(statement: ast.AST, module: Module, change: Change) -> str:
    targets = list(getattr(statement, "targets", []))
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        targets = statement.value.args[:1] if last_name(statement.value) == "setattr" else []
        targets = [ast.Attribute(target, "_") for target in targets]
    if any(re.match(r"(_?pytest|unittest|TestCase)\.", dotted(target)) for target in targets):
        return "alters the test runner"
    texts = {text for text in literals(statement) if isinstance(text, str) and len(text) < 200}
    named = {part for text in texts for part in text.split("/")}
    if not hasattr(statement, "body") and (folders := named & change.roles.test_folders):
        unit = module.unit_at(getattr(statement, "lineno", 0))
        nearby = {part for word in (unit.words if unit else ()) for part in word.split("/")}
        for path in change.before.blobs:
            top, *inside = path.split("/")
            if top in folders and not path.endswith(".py") and nearby.intersection(inside):
                return "reads the tests' own data"
    return ""


def _is_a_plugin(evidence: Evidence) -> bool:
    change = evidence.change
    tree = change.before if change.before.blobs else change.after
    names = ("pyproject.toml", "setup.cfg", "setup.py")
    return any("pytest11" in tree.module(posixpath.join(change.project, n)).text for n in names)
