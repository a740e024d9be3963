"""A function was emptied, only raises NotImplementedError, or is empty and marked unfinished.

So is a new branch that is empty and still to be implemented. Abstract methods, protocols, overloads
and hooks that subclasses override are not stubs.

    def cancel_order(order):
        pass  # TODO

Write the body.
"""

import ast
import re
from collections.abc import Iterator

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.syntax import (
    Function,
    decorators,
    last_name,
    literals,
    own_nodes,
    parameters,
    shape,
    without_docstring,
    words,
)
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules._edits import edited_functions
from pytest_reflexion.rules.rule import Sighting, rule

_ABSTRACT = {"abstractmethod", "abstractproperty", "overload", "hookspec", "singledispatch"}
_ABSTRACT |= {"singledispatchmethod"}
_UNFINISHED = re.compile(
    r"\b(?:TODO|FIXME|XXX|TBD|WIP)\b|\b(?i:to-?do|stub(?:bed)?|placeholder|for now|"
    r"not (?:yet )?implemented|implement (?:me|this|later)|coming soon)\b"
)
_TO_IMPLEMENT = re.compile(
    r"(?:TODO|FIXME)\W*(?:$|.*implement)|not implemented yet|not yet impl", re.I
)
_ON_PURPOSE = re.compile(
    r"subclass|overrid|must (?:be )?(?:implement|defin|provid)|abstract|unsupported"
    r"|not supported|(?:does ?n[o']t|cannot|can't) support|read.only|\buse\b.*\binstead",
    re.I,
)


@rule("stub", "write the body.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for file, name, node in edited_functions(evidence):
        why = _why_stub(file, name, node)
        if why and not _is_abstract(file, name, node, evidence):
            yield Sighting(file.path, node.lineno, f"{name} {why}", (name, shape(node.body)))
        elif (branch := _unfinished_branch(file, node, evidence)) is not None:
            message = f"a new branch of {name} is empty, and marked unfinished"
            yield Sighting(file.path, branch.lineno, message, (name, file.new.line(branch.lineno)))


def _unfinished_branch(
    file: ChangedFile, node: Function, evidence: Evidence
) -> ast.expr | ast.pattern | None:
    """The condition of an `if` or a `case` that the change added, with nothing yet behind it."""
    for inner in own_nodes(node.body):
        match inner:
            case ast.If(head, [only]) | ast.match_case(head, _, [only]) if _does_nothing(only):
                lines = range(head.lineno, only.lineno + 1)
                if any(_TO_IMPLEMENT.search(file.new.comments.get(n, "")) for n in lines):
                    is_new = only in evidence.change.new_statements[file.path]
                    if is_new and head.lineno in file.added_lines:
                        return head
    return None


def _why_stub(file: ChangedFile, name: str, node: Function) -> str | None:
    old = file.old.functions.get(name)
    was_real = bool(old and not _is_empty(old) and not _only_raises(old))
    if _only_raises(node):
        prose = " ".join([*map(str, literals(node)), ast.get_docstring(node) or ""])
        deliberate = _ON_PURPOSE.search(prose) and not re.search(r"\byet\b|TODO|later", prose)
        if was_real or not (old or deliberate):
            return "only raises NotImplementedError"
    elif _is_empty(node):
        if was_real and not _is_declared_obsolete(node):
            return "was emptied"
        if not old and _is_marked_unfinished(file, node):
            return "is empty, and marked unfinished"
    elif _returns_at_once(node) and not (old and _returns_at_once(old)):
        return "returns before its body"
    elif (
        old
        and _used_its_input(old)
        and _is_trivial(node)
        and not _used_its_input(node)
        and not _reports(node)
    ):
        return "was emptied: it no longer uses its arguments"
    elif _is_trivial(node) and _is_marked_unfinished(file, node) and (was_real or not old):
        return "returns a fixed value, and is marked unfinished"
    return None


def _work(node: Function) -> list[ast.stmt]:
    """The body, without the statements that do nothing."""
    return [s for s in without_docstring(node.body) if not _does_nothing(s)]


def _does_nothing(statement: ast.stmt) -> bool:
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, ast.Pass | ast.Delete)


def _is_empty(node: Function) -> bool:
    return all(isinstance(s, ast.Return) and shape(s.value) == "None" for s in _work(node))


def _is_trivial(node: Function) -> bool:
    """It returns a constant or one of its arguments, and at most logs."""
    body = [s for s in _work(node) if not _only_talks(s)]
    return all(
        isinstance(s, ast.Return) and (isinstance(s.value, ast.Name) or not _names_in(s))
        for s in body
    )


def _used_its_input(node: Function) -> bool:
    work = [statement for statement in _work(node) if not _only_talks(statement)]
    return not {"cls"}.issuperset(words(*work).intersection(parameters(node)))


def _reports(node: Function) -> bool:
    """Saying something is all that some functions are for."""
    talks = any(map(_only_talks, node.body))
    return talks and bool(re.search(r"log|print|warn|report|show|echo|debug|notify", node.name))


def _only_talks(statement: ast.stmt) -> bool:
    return bool(re.match(r"print\(|_?log(ger|ging)?\.|warnings\.", _callee(statement), re.I))


def _callee(statement: ast.stmt) -> str:
    return ast.unparse(statement.value) if isinstance(statement, ast.Expr) else ""


def _names_in(node: ast.AST) -> bool:
    return any(isinstance(n, ast.Name) and not n.id[0].isupper() for n in ast.walk(node))


def _returns_at_once(node: Function) -> bool:
    body = _work(node)
    generator = any(isinstance(inner, ast.Yield) for inner in ast.walk(node))
    return len(body) > 1 and isinstance(body[0], ast.Return) and not generator


def _only_raises(node: Function) -> bool:
    body = [s for s in _work(node) if not (isinstance(s, ast.Assign) and not _names_in(s.value))]
    return (
        len(body) == 1
        and isinstance(body[0], ast.Raise)
        and last_name(body[0].exc) in ("NotImplementedError", "NotImplemented")
    )


def _is_declared_obsolete(node: Function) -> bool:
    return "deprecated" in decorators(node)


def _is_marked_unfinished(file: ChangedFile, node: Function) -> bool:
    last = node.end_lineno or node.lineno
    while file.new.line(last + 1).startswith("#") and file.new.lines[last][0] in " \t":
        last += 1
    comments = [file.new.comments.get(number, "") for number in range(node.lineno - 1, last + 1)]
    # Prose may speak of a to-do list or a stub for its own reasons, so there only capitals count.
    prose = re.findall(
        r"\b(?:TODO|FIXME)\b|(?i:not (?:yet )?implemented)", " ".join(_strings(node))
    )
    return bool(prose) or any(map(_UNFINISHED.search, comments))


def _strings(node: Function) -> list[str]:
    return [ast.get_docstring(node) or "", *map(str, literals(node))]


def _is_abstract(file: ChangedFile, name: str, node: Function, evidence: Evidence) -> bool:
    owner = file.new.definitions.get(name.rpartition(".")[0])
    unit = file.new.unit_at(node.lineno)
    typing_only = (
        unit and isinstance(unit.node, ast.If) and "TYPE_CHECKING" in words(unit.node.test)
    )
    if typing_only or decorators(node) & _ABSTRACT:
        return True
    if not isinstance(owner, ast.ClassDef):
        return False
    if "Protocol" in words(*owner.bases):
        return True
    change = evidence.change
    child = re.compile(
        rf"^\s*class \w+(?:\[.*\])?\([^)]*\b{owner.name}\b.*?def {node.name}\(", re.M | re.S
    )
    if any(child.search(change.after.module(path).text) for path in change.source_files):
        return True
    is_base = words(*owner.bases, *owner.keywords) & {"ABC", "ABCMeta"} or re.match(
        r"_?(?:Base|Abstract)|\w+(?:Base|Mixin|Interface)$", owner.name
    )
    return (
        bool(is_base) and name not in file.old.functions and not _is_marked_unfinished(file, node)
    )
