"""The figures of `reflexion stats`, as charts."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from pytest_reflexion.flags import duration
from pytest_reflexion.report import statistics
from pytest_reflexion.report.page import charts
from pytest_reflexion.report.page.charts import Bar
from pytest_reflexion.report.page.elements import tag
from pytest_reflexion.report.statistics import share
from pytest_reflexion.report.view import Json

_WEEKS_SHOWN = 26
_NUMBER = "{:g}".format
_WEEKLY: dict[str, tuple[str, Callable[[float], str], str]] = {
    "success_rate": ("Tasks that succeeded", share, "good"),
    "runs_to_green": ("Runs to green", _NUMBER, "note"),
    "seconds_to_green": ("Time to green", duration, "note"),
    "false_completions_stopped": ("False completions stopped", _NUMBER, "warn"),
    "waivers": ("Waivers", _NUMBER, "warn"),
    "recurrence_rate": ("Errors that recurred", share, "bad"),
    "hints_followed": ("Known fixes followed", _NUMBER, "note"),
    "hints_worked": ("Known fixes that worked", _NUMBER, "good"),
    "share_of_budget": ("Tokens against budget", share, "note"),
}


def plots(stats: Json) -> Iterator[Element | None]:
    """A measure that has never been above nothing gets no chart."""
    weeks = list(stats["by_week"].items())[-_WEEKS_SHOWN:]
    figures = [
        charts.columns(title, _bars(dict(weeks), key, shown, tone), 1 if shown is share else None)
        for key, (title, shown, tone) in _WEEKLY.items()
        if any(week[key] for _, week in weeks)
    ]
    for title, key in (("Success by type", "by_type"), ("Success by confidence", "tiers")):
        figures.append(charts.rows(title, _bars(stats[key], "success_rate", share, "good"), top=1))
    if any(figure is not None for figure in figures):
        yield tag("div.charts", *figures)
    if result := stats["comparison"]:
        heading, *rows = statistics.comparison(result)
        body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
        table = tag("table", tag("tr", *(tag("th", cell) for cell in heading)), *body)
        yield tag("figure.wide", tag("figcaption", tag("b", result["recommendation"])), table)


def _bars(groups: Json, key: str, shown: Callable[[float], str], tone: str) -> list[Bar]:
    values = {name: figures[key] for name, figures in groups.items()}
    return [Bar(name, v, "-" if v is None else shown(v), tone) for name, v in values.items()]
