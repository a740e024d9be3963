"""The change adds a TODO or FIXME.

It may be a note for later, or a part of this task that was left out.

    # TODO: handle refunds

Do it now, or make sure that it is not part of the task.
"""

import re
from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules._edits import new_comments
from pytest_reflexion.rules.rule import Sighting, rule


@rule("todo", "make sure that it is not part of this task.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for file, line, comment in new_comments(evidence, "todo", "fixme"):
        if re.search(r"\b(?:TODO|FIXME)\b", comment):
            yield Sighting(file.path, line, comment[:200], comment)
