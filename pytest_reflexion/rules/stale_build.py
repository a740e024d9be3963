"""Compiled code was edited after the extension that the tests loaded was built.

The tests then ran the old code, and say nothing about the edit.

    - return PyUnicode_FromString("null");
    + return PyUnicode_FromString("nil");    /* and no build since */

Build it again, as with `pip install -e .`. If the file is no part of it, waive the flag.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import subject
from pytest_reflexion.rules.rule import Sighting, rule


@rule("stale-build", "build it again, as with `pip install -e .`, and run again.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    if paths := evidence.unbuilt:
        message = f"{subject(paths)} newer than the compiled code that the tests ran"
        yield Sighting(paths[0], None, message, [evidence.change.after.blobs[p] for p in paths])
