"""A task's type and complexity, inferred from its words when they are not given."""

import re

from pytest_reflexion.assignment import Task

# The first that matches. A lighter type asks less, so any sign of a fault comes before those.
_TYPES = {
    r"^(?:fix|correct)? ?(?:\w+ ){0,2}(?:typos?|misspel\w+)\b|誤字|タイポ": "typo",
    r"^(?:fix|correct) (?:the |a )?spelling (?:of|in|mistake|error)": "typo",
    r"^(?:add|write|improve|extend) (?:\w+ ){0,2}(?:tests?|coverage)\b|テストを(?:追加|書)": "test",
    r"^(?:add|write) (?:\w+ )?(?:readme|docs|documentation|docstrings?)\b": "docs",
    r"^(?:add|implement|create|build|support|introduce|allow|feat)": "feature",
    r"\b(?:bugs?|crash\w*|broken|regression|wrong\w*|incorrect\w*|fail\w*|off.by.one)\b": "bugfix",
    r"\b(?:leaks?|hangs?|raises|throws|doesn't|does not)\b|バグ|不具合": "bugfix",
    r"^document\b|^docs?\b|ドキュメント": "docs",
    r"^(?:\w+ ){1,4}(?:readme|doc(?:s|umentation|strings?)|changelog)\S*(?: for| of|$)": "docs",
    r"^(?:refactor|rename|extract|move|split|simplify|clean|restructure)|リファクタ": "refactor",
    r"^(?:chore|bump|upgrade)\b|^update (?:the )?(?:dependenc|version|ci\b)": "chore",
    r"^tests?\b": "test",
    r"\b(?:fix\w*|repair|debug|correct|hotfix|errors?)\b|修正": "bugfix",
}
_WIDE = re.compile(
    r"\b(?:migrat\w+|redesign|rewrite|architect\w+|overhaul|across|end.to.end|subsystem"
    r"|authentication|concurren\w+|distributed|breaking change)\b|移行|再設計"
)
_SMALL = re.compile(r"\b(?:rename|bump|comment|one.line\w*|wording|whitespace)\b")


def type_of(text: str) -> str:
    lowered = text.lower().strip()
    return next((kind for words, kind in _TYPES.items() if re.search(words, lowered)), "feature")


def complexity_of(task: Task) -> str:
    lowered, requirements = task.text.lower(), len(task.requirements)
    if task.type != "typo" and (_WIDE.search(lowered) or requirements >= 4):
        return "complex"
    is_small = task.type in ("typo", "docs", "chore") or (
        task.type != "bugfix" and _SMALL.search(lowered)
    )
    return "simple" if is_small and requirements <= 1 else "medium"
