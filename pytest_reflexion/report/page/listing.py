"""Source lines, coloured by what the run saw of them."""

from collections.abc import Callable, Mapping
from xml.etree.ElementTree import Element

from pytest_reflexion.flags import count
from pytest_reflexion.report.page.elements import tag
from pytest_reflexion.report.view import Json

Source = Callable[[str], list[str]]  # a file's lines; none where they are not the judged ones

_CONTEXT = 2
_MOST_LINES = 300  # of one file
_MOST_FILES = 100
_LONGEST_LINE = 400
_KINDS = {"covered": "run by a test", "missed": "not run", "unmeasured": "unmeasured"}


def excerpt(lines: list[str], marked: Mapping[int, str]) -> Element | None:
    """The marked lines, each with its class, among their neighbours."""
    near = {n + step for n in marked for step in range(-_CONTEXT, _CONTEXT + 1)}
    wanted = sorted(
        n for n in near if 0 < n <= len(lines) and (n in marked or lines[n - 1].strip())
    )
    rows, previous = [], None
    for number in wanted[:_MOST_LINES]:
        classes = "".join(f".{name}" for name in [marked.get(number)] if name)
        classes += ".gap" * (
            previous is not None and any(map(str.strip, lines[previous : number - 1]))
        )
        text = lines[number - 1][:_LONGEST_LINE]
        rows.append(tag(f"div{classes}", tag("span.number", str(number)), tag("code", text)))
        previous = number
    if rest := wanted[_MOST_LINES:]:
        rows.append(tag("div.gap.faint", f"... and {count(len(rest), 'more line')}"))
    return tag("div.listing", *rows) if rows else None


def changed_files(bundle: Json, source: Source) -> list[Element]:
    """Those with lines that no test ran come first, and open."""
    measured = bundle["coverage"]["files"] if bundle["coverage"] else {}
    nothing: Json = dict.fromkeys(_KINDS, ())

    def urgency(file: Json) -> tuple[int, ...]:
        return tuple(-len(measured.get(file["path"], nothing)[k]) for k in ("missed", "covered"))

    files = sorted(bundle["change"], key=urgency)
    shown = [
        _file(file, measured.get(file["path"], nothing), source, first=number < 3)
        for number, file in enumerate(files[:_MOST_FILES])
    ]
    if rest := files[_MOST_FILES:]:
        shown.append(tag("p.faint", f"... and {count(len(rest), 'more file')}"))
    keys = (tag(f"span.{kind}", said) for kind, said in _KINDS.items())
    return [tag("p.legend", *keys), *shown] if measured else shown


def _file(file: Json, coverage: Json, source: Source, first: bool) -> Element:
    marked = {line: kind for kind in _KINDS for line in coverage[kind]}
    covered, missed = len(coverage["covered"]), len(coverage["missed"])
    ran = f"{covered}/{covered + missed} run" if covered or missed else None
    title = [
        tag("code", file["path"]),
        tag("span.faint", f"+{file['added']} -{file['removed']}"),
        tag(f"span.pill.{'bad' if missed else 'good'}", ran) if ran else None,
    ]
    listing = excerpt(source(file["path"]), marked) if marked else None
    if listing is None:
        return tag("div.file", tag("div.summary", *title))
    state = {"open": ""} if first else {}
    return tag("details.file", tag("summary", *title), listing, **state)
