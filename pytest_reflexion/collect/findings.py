"""Tell the findings that a change brought from those that the base already had."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.evidence import Finding


class NoAnswer(Exception):
    """A checker crashed, hung, or printed what cannot be read."""


class Hopeless(NoAnswer):
    """It hung, or cannot read its settings, so asking again is no use."""


class _Traits(NamedTuple):
    path: str
    scope: str
    code: str
    message: str
    text: str


# From the surest likeness to the loosest. Each old finding excuses one finding at most.
_LIKENESS: tuple[Callable[[_Traits], object], ...] = (
    lambda traits: traits,
    lambda traits: (traits.code, traits.message, traits.text),  # moved to another place
    lambda traits: (traits.path, traits.scope, traits.code, traits.message),  # its line was edited
    lambda traits: (traits.path, traits.scope, traits.code, traits.text),  # worded differently now
)


def only_new(now: list[Finding], on_base: list[Finding], change: Change) -> list[Finding]:
    moved = change.new_paths
    names = change.renames.keywords | change.renames.names
    old = [
        _traits(finding, change.before, names)._replace(path=moved.get(finding.path, finding.path))
        for finding in on_base
    ]
    new = [(finding, _traits(finding, change.after, {})) for finding in now]
    for likeness in _LIKENESS:
        spare = Counter(map(likeness, old))
        new = [pair for pair in new if not _take(spare, likeness(pair[1]))]
        old = [traits for traits in old if _take(spare, likeness(traits))]
    return [finding for finding, _ in new]


def _take(spare: Counter[object], key: object) -> bool:
    spare[key] -= (found := spare[key] > 0)
    return found


def _traits(finding: Finding, tree: Tree, names: dict[str, str]) -> _Traits:
    def renamed(text: str) -> str:
        return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)

    module = tree.module(finding.path)
    unit = module.unit_at(finding.line)
    scope = unit.qualname if unit and hasattr(unit.node, "body") else ""
    message = re.sub(r"\b\d+\b", "N", finding.message)  # line numbers and lengths
    text = re.sub(r"\s+", "", renamed(module.line(finding.line))).replace("'", '"')
    return _Traits(finding.path, renamed(scope), finding.code, renamed(message), text)
