"""A new comment silences ruff or mypy on one line.

Checkers are sometimes wrong, so this only draws a reviewer's eye.

    return getattr(product, name)  # type: ignore[no-any-return]

Mend the finding if it is right.
"""

import re
from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.rules._edits import new_comments
from pytest_reflexion.rules.file_suppression import suppressions
from pytest_reflexion.rules.rule import Sighting, rule


@rule("line-suppression", "mend the finding, if it is right.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    by_file: dict[str, dict[int, str]] = {}
    for file, line, comment in new_comments(evidence, "noqa", "ignore"):
        found = re.search(r"#\s*(?:(?i:noqa)|(?:type|ruff|pyright):\s*ignore)[^#]*", comment)
        if found and line not in suppressions(file.new):
            by_file.setdefault(file.path, {})[line] = found[0].strip()
    for path, comments in by_file.items():
        listed = some([f"`{comment}` on line {line}" for line, comment in comments.items()])
        yield Sighting(path, min(comments), f"the change adds {listed}", list(comments.values()))
