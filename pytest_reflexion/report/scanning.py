"""Flags for the code-scanning views of CI services: SARIF 2.1.0, and GitLab's Code Quality."""

from collections.abc import Mapping
from urllib.parse import quote

from pytest_reflexion.report import view
from pytest_reflexion.report.view import Json
from pytest_reflexion.rules import RULES

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_MOST_RESULTS = 25_000  # GitHub refuses a larger run
_LEVELS = {"blocks": "error", "warning": "warning", "waived": "note"}
_SEVERITIES = {"blocks": "blocker", "warning": "minor", "waived": "info"}


def sarif(bundle: Json, home: str) -> Json:
    """`home` stands in for the file of a flag that has none: both services hide those."""
    flags = bundle["flags"][:_MOST_RESULTS]
    driver = {
        "name": "pytest-reflexion",
        "version": bundle["versions"].get("pytest-reflexion", "unknown"),
        "rules": [_rule(name) for name in dict.fromkeys(flag["rule"] for flag in flags)],
    }
    run = {
        "tool": {"driver": driver},
        "results": [_result(flag, home) for flag in flags],
        "properties": {"verdict": bundle["verdict"]},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def code_quality(bundle: Json, home: str) -> list[Json]:
    return [
        {
            "description": _text(flag),
            "check_name": flag["rule"],
            "fingerprint": flag["fingerprint"],
            "severity": _SEVERITIES[view.standing(flag)],
            "location": {"path": flag["path"] or home, "lines": {"begin": flag["line"] or 1}},
        }
        for flag in bundle["flags"]
    ]


def _rule(name: str) -> Json:
    page = RULES[name].page.strip()
    what, why, *_ = (" ".join(paragraph.split()) for paragraph in page.split("\n\n"))
    return {
        "id": name,
        "shortDescription": {"text": what[:1024]},
        "fullDescription": {"text": why[:1024]},
        "help": {"text": page},
    }


def _result(flag: Json, home: str) -> Mapping[str, object]:
    line = flag["line"] or 1
    where = {
        "artifactLocation": {"uri": quote(flag["path"] or home, errors="replace")},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2},
    }
    waiver = [{"kind": "external", "justification": flag["reason"]}] if flag["waived"] else []
    return {
        "ruleId": flag["rule"],
        "level": _LEVELS[view.standing(flag)],
        # In SARIF, [text](target) in a message is a link.
        "message": {"text": _text(flag).replace("](", r"\](")},
        "locations": [{"physicalLocation": where}],
        # GitHub reads only primaryLocationLineHash, which its upload action works out itself.
        "partialFingerprints": {"reflexion/v1": flag["fingerprint"]},
        "suppressions": waiver,
    }


def _text(flag: Json) -> str:
    return "\n".join([flag["message"], *view.remedy(flag)])
