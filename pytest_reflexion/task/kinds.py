"""A task's type and complexity, inferred from its words when they are not given."""

import re

from pytest_reflexion.assignment import Task

# The first that matches. A verb at the start says more than a word further on.
_TYPES = [
    ("typo", r"\b(?:typos?|misspel\w+|spelling)\b|誤字|タイポ"),
    (
        "docs",
        r"^(?:document|docs?\b)"
        r"|^(?:\w+ ){1,4}(?:readme|docs|documentation|docstrings?|changelog)\b|ドキュメント",
    ),
    (
        "test",
        r"^tests?\b|^(?:add|write|improve|extend) (?:\w+ ){0,2}(?:tests?|coverage)\b"
        r"|テストを(?:追加|書)",
    ),
    ("bugfix", r"^(?:fix|repair|debug|correct|hotfix|bug)"),
    (
        "refactor",
        r"^(?:refactor|rename|extract|move|split|simplify|clean|tidy|restructure)"
        r"|^reorgani[sz]e|リファクタ",
    ),
    ("chore", r"^(?:chore|bump|upgrade|pin|release)\b|^update (?:the )?(?:dependenc|version|ci\b)"),
    ("feature", r"^(?:add|implement|create|build|support|introduce|allow|feat)"),
    (
        "bugfix",
        r"\b(?:fix\w*|bugs?|crash\w*|broken|regression|wrong\w*|incorrect\w*|fail\w*|errors?"
        r"|off.by.one|leaks?|hangs?|doesn't|does not)\b|バグ|不具合|修正",
    ),
]
_WIDE = re.compile(
    r"\b(?:migrat\w+|redesign|rewrite|architect\w+|overhaul|across|end.to.end|subsystem"
    r"|authentication|concurren\w+|distributed|breaking change)\b|移行|再設計"
)
_SMALL = re.compile(r"\b(?:rename|bump|comment|one.line\w*|wording|whitespace)\b")


def type_of(text: str) -> str:
    lowered = text.lower().strip()
    return next((kind for kind, words in _TYPES if re.search(words, lowered)), "feature")


def complexity_of(task: Task) -> str:
    lowered, requirements = task.text.lower(), len(task.requirements)
    if task.type != "typo" and (_WIDE.search(lowered) or requirements >= 4):
        return "complex"
    is_small = task.type in ("typo", "docs", "chore") or (
        task.type != "bugfix" and _SMALL.search(lowered)
    )
    return "simple" if is_small and requirements <= 1 else "medium"
