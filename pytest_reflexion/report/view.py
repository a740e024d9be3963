"""What every report says of a bundle, whatever its format."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pytest_reflexion.flags import count

Json = Mapping[str, Any]

_ORDER = ("failed", "error", "passed", "skipped", "xfailed", "xpassed", "deselected", "dropped")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class SharedHint(NamedTuple):
    kind: str
    text: str
    tests: list[str]

    @property
    def title(self) -> str:
        more = f" and {len(self.tests) - 1} more" * (len(self.tests) > 1)
        return f"{self.kind.replace('-', ' ')} for {self.tests[0]}{more}"


def plain(text: str) -> str:
    """Keep the project's text from steering a terminal, or the runner that reads a CI log."""
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text).replace("##[", "## [")


def headline(bundle: Json) -> str:
    waived = sum(flag["waived"] for flag in bundle["flags"])
    return str(bundle["verdict"].upper() + f", {waived} WAIVED" * bool(waived))


def standing(flag: Json) -> str:
    return "waived" if flag["waived"] else "blocks" if flag["severity"] == "block" else "warning"


def place(where: Json) -> str:
    return ":".join(str(part) for part in (where["path"], where["line"]) if part)


def remedy(flag: Json) -> list[str]:
    """What follows a flag's message."""
    if flag["waived"]:
        return [f"Reason: {flag['reason']}"]
    if flag["severity"] != "block":
        return []
    waive = f'If this was asked for: reflexion waive {flag["id"]} --reason "..."'
    return [f"Next: {flag['next_step']}", *[waive] * flag["waivable"]]


def test_name(failure: Json) -> str:
    return str(failure["nodeid"].partition("::")[2] or failure["nodeid"])


def hints(failures: list[Json]) -> list[SharedHint]:
    """One cause behind forty failures is one hint. The most useful come first."""
    tests: dict[tuple[str, str], list[str]] = {}
    for failure in failures:
        for hint in failure["hints"]:
            tests.setdefault((hint["kind"], hint["text"]), []).append(test_name(failure))
    shared = [SharedHint(*hint, names) for hint, names in tests.items()]
    return sorted(shared, key=lambda hint: hint.kind not in ("known-fix", "escalation"))


def outcomes(bundle: Json) -> str:
    counts = bundle["tests"]["counts"]
    said = [f"{counts[outcome]} {outcome}" for outcome in _ORDER if counts.get(outcome)]
    said += [f"{counts['unrun']} not run"] if "unrun" in counts else []
    return ", ".join(said) or "none"


def percent(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{math.floor(share * 10) / 10:.1f}%"


def figures(bundle: Json) -> Iterator[tuple[str, str]]:
    tests, base, files = bundle["tests"], bundle["base"], bundle["change"]
    where = f", in {bundle['project']}/" if bundle["project"] else ""
    parts = f", from {count(tests['parts'], 'part')}" if tests["parts"] else ""
    replayed = f"; {tests['replayed']} replayed from the base" if tests["replayed"] else ""
    yield "tests", f"{outcomes(bundle)}{where}{parts}{replayed}"
    yield "coverage", _coverage(bundle["coverage"], tests["partial"])
    for check in bundle["checks"]:
        yield check["name"], _check(check)
    added, removed = (sum(file[key] for file in files) for key in ("added", "removed"))
    size = f"{count(len(files), 'file')}, +{added} -{removed}" if files else "none"
    against = f"against {base['name']} at {base['commit'][:7]}" if base["commit"] else None
    yield "change", f"{size}, {against or 'all new, as there is ' + base['name']}"


def _coverage(coverage: Json | None, partial: bool) -> str:
    if coverage is None:
        return "not judged in a partial run" if partial else "off"
    if coverage["problem"]:
        return f"not measured: {coverage['problem']}"
    parts = []
    if (total := coverage["total"]) is not None:
        difference = coverage["change_from_base"]
        since = (
            "base unknown" if difference is None else f"{round(difference, 1) + 0:+.1f} from base"
        )
        parts.append(f"{percent(total)} ({since})")
    changed = coverage["changed_covered"] + coverage["changed_missed"]
    parts.append(
        f"changed lines {coverage['changed_covered']}/{changed}" if changed else "no changed lines"
    )
    if unmeasured := sum(len(file["unmeasured"]) for file in coverage["files"].values()):
        parts.append(f"{unmeasured} unmeasured")
    return ", ".join(parts)


def _check(check: Json) -> str:
    if check["new_findings"]:
        said = count(check["new_findings"], "new finding")
    elif check["status"] == "ok":
        said = check["detail"] or "ok"
    else:
        said = check["status"].replace("-", " ")
    old = check["old_findings"] if check["status"] != "no-answer" else 0
    return said + f" ({count(old, 'old finding')})" * bool(old)
