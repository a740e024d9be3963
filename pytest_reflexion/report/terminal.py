"""The summary at the end of a run."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pytest_reflexion.flags import count

Json = Mapping[str, Any]

MOST_FLAGS = 20
MOST_HINTS = 8
_CODES = {"bold": 1, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_ORDER = ("failed", "error", "passed", "skipped", "xfailed", "xpassed", "deselected", "dropped")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """Keep the project's text from steering a terminal, or the runner that reads a CI log."""
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", text).replace("##[", "## [")


class Terminal:
    def __init__(self, width: int, colour: bool) -> None:
        self._width, self._colour = max(width, 40), colour

    def summary(self, bundle: Json) -> str:
        blocks = [[self._headline(bundle), *map(plain, _figures(bundle))]]
        blocks += [*self.flags(bundle["flags"]), *self._hints(bundle["failures"])]
        blocks += [[plain(note) for note in bundle["notes"]]]
        return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"

    def memory_only(self, bundle: Json) -> str:
        """For a partial report-only run, which has hints but no verdict."""
        blocks = [*self._hints(bundle["failures"]), [plain(note) for note in bundle["notes"]]]
        body = "\n\n".join("\n".join(block) for block in blocks if block)
        return f"{self._rule('reflexion: hints', 'cyan')}\n{body}\n" if body else ""

    def flags(self, flags: list[Json]) -> Iterator[list[str]]:
        for flag in flags[:MOST_FLAGS]:
            yield list(self._flag(flag))
        if rest := flags[MOST_FLAGS:]:
            yield [f"... and {count(len(rest), 'more flag')}, in .reflexion/evidence.json"]

    def _headline(self, bundle: Json) -> str:
        waived = sum(flag["waived"] for flag in bundle["flags"])
        title = f"reflexion: {bundle['verdict'].upper()}" + f", {waived} WAIVED" * bool(waived)
        return self._rule(title, "green" if bundle["verdict"] == "complete" else "red")

    def _rule(self, title: str, colour: str) -> str:
        return self._paint(f" {title} ".center(self._width, "="), colour, "bold")

    def _flag(self, flag: Json) -> Iterator[str]:
        blocks = flag["severity"] == "block" and not flag["waived"]
        place = ":".join(str(part) for part in (flag["path"], flag["line"]) if part)
        label = "waived" if flag["waived"] else "" if blocks else "warning"
        name = self._paint(f"{label} {flag['rule']}".strip(), "red" if blocks else "yellow")
        shown = self._paint(plain(place).replace("\n", r"\n"), "bold") + "  " if place else ""
        yield f"{shown}{name} [{flag['id']}]"
        yield from _indented(flag["message"])
        if flag["waived"]:
            yield from _indented(f"Reason: {flag['reason']}")
        elif blocks:
            yield from _indented(f"Next: {flag['next_step']}")
            if flag["waivable"]:
                yield f'  If this was asked for: reflexion waive {flag["id"]} --reason "..."'

    def _hints(self, failures: list[Json]) -> Iterator[list[str]]:
        """One cause behind forty failures is one hint."""
        tests: dict[tuple[str, str], list[str]] = {}
        for failure in failures:
            for hint in failure["hints"]:
                name = failure["nodeid"].partition("::")[2] or failure["nodeid"]
                tests.setdefault((hint["kind"], hint["text"]), []).append(name)
        ranked = sorted(
            tests.items(), key=lambda pair: pair[0][0] not in ("known-fix", "escalation")
        )
        for (kind, text), names in ranked[:MOST_HINTS]:
            whom = plain(names[0]) + f" and {len(names) - 1} more" * (len(names) > 1)
            title = self._paint(f"{kind.replace('-', ' ')} for {whom}", "cyan", "bold")
            yield [title, *(self._hint_line(line) for line in plain(text).split("\n"))]
        if rest := ranked[MOST_HINTS:]:
            yield [f"... and {count(len(rest), 'more hint')}, in .reflexion/evidence.json"]

    def _hint_line(self, line: str) -> str:
        colour = {"- ": "red", "+ ": "green"}.get(line.lstrip()[:2])
        return "  " + (self._paint(line, colour) if colour else line)

    def _paint(self, text: str, *styles: str) -> str:
        codes = ";".join(str(_CODES[style]) for style in styles)
        return f"\x1b[{codes}m{text}\x1b[0m" if self._colour else text


def _indented(text: str) -> Iterator[str]:
    """Never wrapped: a command in it must stay whole, to be copied or searched for."""
    return ("  " + line for line in plain(text).split("\n"))


def _figures(bundle: Json) -> Iterator[str]:
    tests, base, files = bundle["tests"], bundle["base"], bundle["change"]
    counts = [f"{tests['counts'][o]} {o}" for o in _ORDER if tests["counts"].get(o)]
    counts += [f"{tests['counts']['unrun']} not run"] if "unrun" in tests["counts"] else []
    replayed = f"; {tests['replayed']} replayed from the base" if tests["replayed"] else ""
    where = f", in {bundle['project']}/" if bundle["project"] else ""
    yield f"tests      {', '.join(counts) or 'none'}{where}{replayed}"
    yield f"coverage   {_coverage(bundle['coverage'], tests['partial'])}"
    for check in bundle["checks"]:
        yield f"{check['name']:<10} {_check(check)}"
    added, removed = (sum(file[key] for file in files) for key in ("added", "removed"))
    size = f"{count(len(files), 'file')}, +{added} -{removed}" if files else "none"
    against = f"against {base['name']} at {base['commit'][:7]}" if base["commit"] else None
    yield f"change     {size}, {against or 'all new, as there is ' + base['name']}"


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
        parts.append(f"{math.floor(total * 10) / 10:.1f}% ({since})")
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
    return said + (
        f" ({count(check['old_findings'], 'old finding')})" if check["old_findings"] else ""
    )
