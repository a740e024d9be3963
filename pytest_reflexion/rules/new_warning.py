"""A line that the change wrote raised a Python warning.

Deprecations and leaked resources are cheapest to mend while the code is new.

    datetime.utcnow()    # DeprecationWarning

Do what the warning asks, or expect it in the test with `pytest.warns`.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import normalise
from pytest_reflexion.rules.rule import Sighting, rule


@rule("new-warning", "mend what it warns of.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for (path, line), text in sorted(evidence.run.warnings.items()):
        file = evidence.change.by_path.get(path)
        if file and line in file.added_lines:
            yield Sighting(path, line, text.partition("\n")[0], normalise(text))
