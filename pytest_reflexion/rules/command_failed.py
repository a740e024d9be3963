"""A command named in the settings exited with an error.

Builds, other type checkers and docs builds are part of "done" for the projects that name them.

    commands = { build = "python -m build" }

Run the command yourself, and mend what it reports.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import normalise
from pytest_reflexion.rules.rule import Sighting, rule


@rule("command-failed", "run it yourself, and mend what it reports.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for name, command in evidence.settings.commands.items():
        result = evidence.check(name)
        if result and result.status == "failed":
            message = f"{name} (`{command}`) {result.detail}"
            yield Sighting(None, None, message, (name, normalise(result.detail)))
