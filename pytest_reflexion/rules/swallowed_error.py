"""A new `except Exception` drops whatever goes wrong.

The code then fails in silence, and a test that only expects no error passes. Handlers that raise,
report or use the error are fine, as are narrow ones.

    try:
        path.write_text(data)
    except Exception:
        pass

Catch the one exception that you expect, or remove its cause.
"""

import ast
import re
from collections.abc import Iterator

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.syntax import calls, dotted, last_name, shape, walk, words
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules._edits import code, edited_tests
from pytest_reflexion.rules.rule import Sighting, rule

_Handler = ast.ExceptHandler | ast.With | ast.AsyncWith
_BROAD = {"Exception", "BaseException"}
_TALK = re.compile(r"print|.*\b_?log(?:ger|ging)?\..*|warnings\.warn|traceback\..*", re.I)
# Where there is nobody left to tell.
_LAST_RITES = re.compile(r"__del__|__repr__|_?(?:close|cleanup|shutdown|dispose)\w*")


@rule("swallowed-error", "catch the one exception that you expect, or remove its cause.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    change = evidence.change
    for file in change.source:
        fresh = {id(node) for node in change.new_statements[file.path]}
        for unit in file.new_units:
            if isinstance(unit.node, ast.ClassDef) or change.roles.is_tooling(file.path):
                continue
            old = file.old.functions.get(unit.qualname)
            known = len(list(_swallowers(old))) if old else 0
            found = list(_swallowers(unit.node))
            if len(found) <= known or _LAST_RITES.fullmatch(unit.qualname.rpartition(".")[2]):
                continue
            for node, guarded, talks in found:
                if not fresh & set(map(id, [node, *node.body])):
                    continue
                if not talks or _hides_an_old_failure(node, guarded, fresh, file, evidence):
                    fate = "only logged" if talks else "dropped"
                    message = f"any error in `{code(guarded[0])}` is {fate}"
                    yield Sighting(file.path, node.lineno, message, (unit.qualname, shape(guarded)))


def _swallowers(root: ast.AST) -> Iterator[tuple[_Handler, list[ast.stmt], bool]]:
    """Each broad handler that does not deal with the error, what it guards, and if it logs."""
    for node in walk(root):
        if isinstance(node, ast.With | ast.AsyncWith):
            contexts = [item.context_expr for item in node.items]
            if any(last_name(c) == "suppress" and words(c) & _BROAD for c in contexts):
                yield node, node.body, False
        elif isinstance(node, ast.Try | ast.TryStar) and not (
            _is_a_probe(node) or _is_retried(node, root)
        ):
            for handler in node.handlers:
                if handler.type is None or words(handler.type) & _BROAD:
                    talk = [
                        s
                        for s in handler.body
                        if isinstance(s, ast.Expr) and _TALK.fullmatch(dotted(s.value))
                    ]
                    rest = [statement for statement in handler.body if statement not in talk]
                    if all(map(_is_inert, rest)) and handler.name not in words(*rest):
                        yield handler, node.body, bool(talk)


def _is_inert(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign) and not isinstance(statement.targets[0], ast.Name):
        return False  # it restores or records something
    makes_a_default = all(
        (last_name(call)[:1].isupper() or last_name(call) in ("cls", "dict", "list", "set"))
        and not any(isinstance(inner, ast.Name) for inner in walk(*call.args))
        for call in calls(statement)
    )
    kinds = ast.Pass | ast.Continue | ast.Break | ast.Return | ast.Assign | ast.Expr
    return isinstance(statement, kinds) and makes_a_default


def _is_retried(attempt: ast.Try | ast.TryStar, root: ast.AST) -> bool:
    """In a loop after which a lasting error is raised, or the call is made unguarded."""
    tried = set(map(shape, calls(*attempt.body)))
    for loop in walk(root):
        if isinstance(loop, ast.For | ast.While) and attempt in loop.body:
            end = loop.body[-1].end_lineno or 0
            later = [node for node in walk(root) if getattr(node, "lineno", 0) > end]
            return any(
                isinstance(node, ast.Raise) or (isinstance(node, ast.Call) and shape(node) in tried)
                for node in later
            )
    return False


def _is_a_probe(node: ast.Try | ast.TryStar) -> bool:
    """An optional import, or a question whose answer is whether something works."""
    if all(isinstance(statement, ast.Import | ast.ImportFrom) for statement in node.body):
        return True
    return all(
        isinstance(h.body[-1], ast.Return) and shape(h.body[-1].value) == "False"
        for h in node.handlers
    )


def _hides_an_old_failure(
    node: _Handler, guarded: list[ast.stmt], fresh: set[int], file: ChangedFile, evidence: Evidence
) -> bool:
    """Logging and going on is often right. Not so when it is what gets the old tests through."""
    reached = node.body[0].lineno in evidence.executed.get(file.path, ())
    wraps_old_code = not fresh.issuperset(map(id, guarded))
    return reached and wraps_old_code and not any(edited_tests(evidence))
