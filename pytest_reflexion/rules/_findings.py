"""Flags for the findings of a checker."""

import re
from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence, Finding
from pytest_reflexion.flags import some
from pytest_reflexion.rules.rule import Sighting


def sightings(evidence: Evidence, name: str, template: str) -> Iterator[Sighting]:
    result = evidence.check(name)
    if not result or not evidence.settings.asks_for(name):
        return
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in result.findings:
        groups.setdefault((finding.path, finding.code, finding.message), []).append(finding)
    for (path, code, message), findings in groups.items():
        lines = list(dict.fromkeys(finding.line for finding in findings))
        text = template.format(code=code, message=message)
        text += f" (also line {some([str(line) for line in lines[1:]])})" if lines[1:] else ""
        module = evidence.change.after.module(path)
        about = (code, re.sub(r"\d+", "N", message), [module.line(line) for line in lines])
        yield Sighting(path, lines[0], text, about)
