"""The page's parts, in the order in which a reviewer needs them."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from pytest_reflexion.flags import count, some
from pytest_reflexion.history import Run
from pytest_reflexion.report import view
from pytest_reflexion.report.page import charts, listing, progress
from pytest_reflexion.report.page.charts import Bar
from pytest_reflexion.report.page.elements import section, tag
from pytest_reflexion.report.page.listing import Source
from pytest_reflexion.report.view import Json

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_TONES = {"complete": "good", "blocked": "bad", "stale": "warn"}
_TONES |= {"blocks": "bad", "warning": "warn", "waived": "note"}
_MOST_CARDS = 200  # of each kind
_MOST_OPEN = 5
_RUNS_SHOWN = 40


def render(bundle: Json, name: str, source: Source, runs: list[Run], stats: Json) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", f"{view.headline(bundle)}: {name}"),
        tag("style", Path(__file__).with_name("style.css").read_text("utf-8")),
    )
    main = tag(
        "main",
        _verdict(bundle, name),
        tag("div.tiles", *_tiles(bundle)),
        section("Blocking", *_flags(bundle, "blocks", source)),
        section("Waived", *_flags(bundle, "waived", source)),
        section("Hints", *map(_hint, view.hints(bundle["failures"])[:_MOST_CARDS])),
        section("Warnings", *_flags(bundle, "warning", source)),
        section("Changed lines", *listing.changed_files(bundle, source)),
        section("Recent runs", _trend([run for run in runs if run.verdict][-_RUNS_SHOWN:])),
        section("Week by week", *progress.plots(stats)),
        _footer(bundle),
    )
    page = tag("html", head, tag("body", main), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _verdict(bundle: Json, name: str) -> Element:
    rules = Counter(flag["rule"] for flag in bundle["flags"] if view.standing(flag) == "blocks")
    named = [f"{rule} ({number})" if number > 1 else rule for rule, number in rules.items()]
    said = {
        "complete": "No flag blocks this change.",
        "blocked": f"Blocked by {count(rules.total(), 'flag')}: {some(named, 5)}.",
        "stale": "Files changed after this run, so its verdict no longer holds.",
    }[bundle["verdict"]]
    return tag(
        f"header.{_TONES[bundle['verdict']]}",
        tag("p.faint", f"reflexion · {name} · {dict(view.figures(bundle))['change']}"),
        tag("h1", view.headline(bundle)),
        tag("p", said),
    )


def _tiles(bundle: Json) -> Iterator[Element]:
    blocking = {flag["rule"] for flag in bundle["flags"] if view.standing(flag) == "blocks"}
    tones = {
        "tests": "bad" if bundle["failures"] else "warn" if bundle["tests"]["partial"] else "plain",
        "coverage": "bad" if any("coverage" in rule for rule in blocking) else "plain",
    }
    for check in bundle["checks"]:
        tones[check["name"]] = {"ok": "good", "off": "plain"}.get(check["status"], "bad")
    for name, said in list(view.figures(bundle))[:-1]:
        yield tag(f"div.tile.{tones[name]}", tag("span.faint", name), tag("b", said))


def _flags(bundle: Json, standing: str, source: Source) -> Iterator[Element]:
    flags = [flag for flag in bundle["flags"] if view.standing(flag) == standing]
    for number, flag in enumerate(flags[:_MOST_CARDS]):
        title = tag(
            "summary",
            tag(f"span.pill.{_TONES[standing]}", flag["rule"]),
            tag("code", view.place(flag)),
            tag("code.faint.last", flag["id"]),
            tag("span.message", flag["message"]),
        )
        code = listing.excerpt(source(flag["path"]), {flag["line"]: "at"}) if flag["line"] else None
        remedy = (tag("p.remedy", line) for line in view.remedy(flag))
        state = {"open": ""} if number < _MOST_OPEN or flag["waived"] else {}
        yield tag(f"details.card.{_TONES[standing]}", title, code, *remedy, **state)
    if rest := flags[_MOST_CARDS:]:
        yield tag("p.faint", f"... and {count(len(rest), 'more flag')}: reflexion report")


def _hint(hint: view.SharedHint) -> Element:
    kinds = {"- ": "div.missed", "+ ": "div.covered"}
    lines = hint.text.split("\n")
    rows = (tag(kinds.get(line.lstrip()[:2], "div"), tag("code", line)) for line in lines)
    return tag("div.card.note", tag("div.summary", tag("b", hint.title)), tag("div.listing", *rows))


def _trend(runs: list[Run]) -> Element | None:
    if not runs:
        return None
    when = [datetime.fromtimestamp(run.time).strftime("%b %d %H:%M") for run in runs]
    verdicts, failed, coverage = [], [], []
    for label, run in zip(when, runs, strict=True):
        verdicts.append(Bar(label, 1, str(run.verdict), _TONES.get(str(run.verdict), "plain")))
        failed.append(Bar(label, run.failed, str(run.failed), "bad" if run.failed else "good"))
        share = "unknown" if run.coverage is None else view.percent(run.coverage)
        coverage.append(Bar(label, run.coverage, share, "note"))
    return tag(
        "div.charts",
        charts.columns("Verdict", verdicts),
        charts.columns("Failing tests", failed),
        charts.columns("Coverage", coverage, top=100),
    )


def _footer(bundle: Json) -> Element:
    versions = ", ".join(f"{tool} {version}" for tool, version in bundle["versions"].items())
    finished = bundle["finished"][:16].replace("T", " ")
    run = f"{' '.join(bundle['command'])} · {finished} UTC · tree {bundle['tree']['hash'][:12]}"
    return tag("footer.faint", *(tag("p", line) for line in (*bundle["notes"], run, versions)))
