"""A test file or a conftest could not be imported.

None of its tests ran, so nothing is known about them.

    from billing.cart import total    # ImportError: cannot import name 'total'

Repair the import or the syntax error that the message names.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.observation import by_cause
from pytest_reflexion.rules.rule import Sighting, rule


@rule("collection-error", "repair it, so that the tests can run.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    for group in by_cause(evidence.run.collection_errors):
        first, paths = group[0], [failure.path for failure in group]
        path, line = (first.origin.path, first.origin.line) if first.origin else (first.path, None)
        message = f"{some(paths)} could not be imported: {first.headline}"
        yield Sighting(path, line, message, (first.signature, paths))
