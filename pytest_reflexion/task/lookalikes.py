"""Search the source for what may already do what a task asks for."""

import re
from typing import NamedTuple

from pytest_reflexion.change.change import Change

_MOST = 3
_DEFINITION = re.compile(
    r'(?m)^([ \t]*)(?:async )?(def|class) (\w+)(?:[^\n]*:\n\s*r?"""\s*([^\n"]{0,200}))?'
)
_SAY_NOTHING = """a an the to of for in on by with from and or is as at it that new all this when
    add get set make create build apply calculate compute run do has can function method helper
    support implement fix return should main init test value data use"""


class Lookalike(NamedTuple):
    name: str
    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.name} ({self.path}:{self.line})"


def search(task: str, change: Change) -> list[Lookalike]:
    """The closest first: by name, or by the first line of a docstring."""
    wanted, ranked = _stems(task), []
    for path in change.source_files:
        text = change.after.module(path).text
        lowered = text.lower()
        for match in _DEFINITION.finditer(text) if any(stem in lowered for stem in wanted) else ():
            indent, keyword, name, summary = match.groups("")
            named, described = _stems(name), _stems(summary) & wanted
            # One word alone names a class or a method that the task extends, not its twin.
            telling = len(named) > 1 or (keyword == "def" and not indent and name[0] != "_")
            by_name = len(named) if telling and named <= wanted else 0
            by_summary = len(described) if len(described) >= max(2, 0.7 * len(wanted)) else 0
            if score := 2 * by_name + by_summary:
                ranked.append(
                    (-score, Lookalike(name, path, text.count("\n", 0, match.start()) + 1))
                )
    return [lookalike for _, lookalike in sorted(ranked)[:_MOST]]


def _stems(text: str) -> set[str]:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])", text)}
    telling = words.difference(_SAY_NOTHING.split())
    return {re.sub(r"(?<=...)(?:ation|ate|ing|ies|es|ed|er|[sey])$", "", word) for word in telling}
