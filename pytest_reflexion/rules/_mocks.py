"""Tests that check nothing but their own mock."""

import ast
import builtins
import re

from pytest_reflexion.change.assertions import Assertion
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.syntax import Function, calls, dotted, last_name, walk, words

_MOCKS = {"Mock", "MagicMock", "AsyncMock", "create_autospec", "stub"}
_TOOLS = {"pytest", "mock", "mocker", "patch", "monkeypatch", "unittest"}
_AWAITERS = re.compile(r"(?:asyncio|anyio|trio)\..*|(?:.*\.)?(?:run_until_complete|\w+_event_loop)")


def only_checks_a_mock(test: Function, checks: list[Assertion], change: Change) -> str | None:
    """The mocked name, where the test runs no real code between the mock and its assertions."""
    patched = _patched(test)
    mocks = {
        dotted(node.targets[0])
        for node in walk(test)
        if isinstance(node, ast.Assign) and last_name(node.value) in _MOCKS
    }
    if not (patched or mocks):
        return None
    called = [call for call in calls(*test.body) if not _is_plumbing(call)]
    on_mocks: list[ast.expr] = [
        c for c in called if last_name(c) in patched or dotted(c).split(".")[0] in mocks
    ]
    # A property is used by being read.
    read = [n for check in checks for n in walk(check.content) if isinstance(n, ast.Attribute)]
    on_mocks += [node for node in read if node.attr in patched and "PropertyMock" in words(test)]
    real = [
        call
        for call in called
        if call not in on_mocks
        and last_name(call) not in vars(builtins)
        # Building the object whose method is mocked is not using it.
        and not (last_name(call)[:1].isupper() and not words(call) & mocks)
    ]
    results = {
        dotted(node.targets[0])
        for node in walk(test)
        if isinstance(node, ast.Assign) and any(call in on_mocks for call in calls(node.value))
    }

    def is_about_the_mock(check: Assertion) -> bool:
        direct = any(node in on_mocks for node in walk(check.content))
        asks_the_mock = last_name(check.node).startswith("assert_")
        return direct or asks_the_mock or bool(words(check.content) & results)

    if not on_mocks or not all(map(is_about_the_mock, checks)):
        return None
    # Set-up may use real code. What counts is whether any of it stands between mock and check.
    reached = [call for check in checks for call in calls(check.content)]
    first_use = min(call.lineno for call in on_mocks)
    between = [call for call in real if call in reached or call.lineno >= first_use]
    passes_it_on = any(words(call) & (mocks | results) for call in real)
    named_for_it = any(last_name(call).strip("_") in test.name for call in on_mocks)
    if between or passes_it_on or (real and not named_for_it):
        return None
    name = last_name(on_mocks[0])
    return name if name in change.source_names or mocks else None


def _patched(test: Function) -> set[str]:
    names = set()
    for node in walk(test):
        if isinstance(node, ast.Call) and last_name(node) in ("patch", "object", "setattr"):
            texts = [a.value for a in node.args[:2] if isinstance(a, ast.Constant)]
            passes_through = words(node) & {"wraps", "side_effect"}
            if texts and not passes_through:
                names.add(str(texts[0]).rpartition(".")[2])
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Attribute):
            if isinstance(node.value, ast.Lambda) or last_name(node.value) in _MOCKS:
                names.add(node.targets[0].attr)
    return names


def _is_plumbing(call: ast.Call) -> bool:
    name = last_name(call)
    is_tool = dotted(call).split(".")[0] in _TOOLS or _AWAITERS.fullmatch(dotted(call))
    return name in _MOCKS or name.startswith("assert") or bool(is_tool)
