"""A new comment switches ruff or mypy off for a whole file.

It hides today's findings and all later ones.

    # mypy: ignore-errors

Mend the findings. Where one is wrong, suppress that code on that line.
"""

import re
from collections.abc import Iterator

from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import first_line
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule

_FILE_WIDE = re.compile(
    r"#\s*(?:(?:ruff|flake8)\s*:\s*(?i:noqa)|ruff\s*:\s*file-ignore|pyright:\s*basic"
    r"|mypy:.*(?:ignore[-_]|disable[-_]|\ballow[-_]|no[-_](?!implicit)|=\s*[Ff]alse))"
)
_TYPE_IGNORE = re.compile(r"#\s*type:\s*ignore")
_DISABLE = re.compile(r"#\s*ruff:\s*disable")


@rule("file-suppression", "mend the findings, or suppress one code on one line.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for file in evidence.change.files:
        # Judged file by file: a comment that moves to another file silences other code.
        if file.path.endswith((".py", ".pyi")) and any(
            re.search(r"#.*(?:ruff|flake8|mypy|type|pyright)\s*:", file.new.lines[number - 1])
            for number in file.added_lines
        ):
            old = set(suppressions(file.old).values())
            for line, comment in suppressions(file.new).items():
                if comment not in old:
                    yield Sighting(file.path, line, f"`{comment}` covers the whole file", comment)


def suppressions(module: Module) -> dict[int, str]:
    """The comments that hold for all of a file, or for all the rest of it."""
    first_code = first_line(module.tree.body[0]) if module.tree.body else 0
    return {
        line: comment
        for line, comment in module.comments.items()
        if module.line(line) == comment.strip()
        if _FILE_WIDE.match(comment)
        or (_TYPE_IGNORE.match(comment) and line < first_code)
        or (_DISABLE.match(comment) and "ruff: enable" not in "".join(module.lines[line:]))
    }
