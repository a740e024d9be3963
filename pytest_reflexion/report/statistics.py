"""The figures of `reflexion stats`, as tables."""

from collections.abc import Callable, Iterator
from typing import Any

from pytest_reflexion.flags import duration
from pytest_reflexion.report.view import Json

Table = list[list[str]]  # the first row is the heading


def share(rate: float | None) -> str:
    return _or_dash(rate, "{:.0%}".format)


def _or_dash(value: Any, shown: Callable[[Any], str] = "{:g}".format) -> str:
    return "-" if value is None else shown(value)


def tables(stats: Json) -> Iterator[Table]:
    yield _groups("week", {**stats["by_week"], "all": stats["total"]})
    yield _groups("type", stats["by_type"])
    if stats["total"]["tasks"]:
        tiers = [
            [tier, str(each["tasks"]), _succeeded(each)] for tier, each in stats["tiers"].items()
        ]
        yield [["confidence", "tasks", "succeeded"], *tiers]
        keys = ["budget", "statuses", "median", "largest", "cut", "proposed"]
        budgets = [
            [name, *(_or_dash(b[key]) for key in keys)] for name, b in stats["budgets"].items()
        ]
        yield [["tokens", *keys], *budgets]
    if stats["comparison"]:
        yield comparison(stats["comparison"])


def text(stats: Json) -> str:
    blocks = ["\n".join(aligned(table)) for table in tables(stats)]
    blocks[1] += (
        "\n\nTo green: median runs and time. Stopped: false completions. Hints: known fixes"
        "\noffered/followed/worked. Budget: the median share used."
    )
    if stats["comparison"]:
        blocks.append(stats["comparison"]["recommendation"])
    elif len(stats["workflows"]) > 2:
        blocks.append(f"Compare two of {', '.join(stats['workflows'])} with --compare A B.")
    return "\n\n".join(blocks)


def comparison(result: Json) -> Table:
    forms: dict[str, Callable[[float], str]] = {"success": share}
    forms |= {"seconds": "{:.0f}".format, "tokens": "{:.0f}".format}

    def interval(estimate: Json | None, shown: Callable[[float], str]) -> str:
        return _or_dash(
            estimate, lambda e: f"{shown(e['value'])} ({shown(e['low'])} to {shown(e['high'])})"
        )

    rows = [
        [name, *(interval(each, form) for each in result[name])] for name, form in forms.items()
    ]
    heading = ["95% intervals", *result["workflows"], "difference"]
    return [heading, ["ended tasks", *map(str, result["tasks"]), ""], *rows]


def _groups(title: str, groups: Json) -> Table:
    heading = [title, "succeeded", "to green", "stopped", "waivers", "recurred", "hints", "budget"]
    return [heading, *([name, *_row(figures)] for name, figures in groups.items())]


def _row(figures: Json) -> list[str]:
    runs, seconds = figures["runs_to_green"], figures["seconds_to_green"]
    return [
        _succeeded(figures),
        "-" if runs is None else f"{runs:g}, {duration(seconds)}",
        str(figures["false_completions_stopped"]),
        str(figures["waivers"]),
        f"{figures['recurred']}/{figures['errors']}",
        "/".join(str(figures[f"hints_{key}"]) for key in ("offered", "followed", "worked")),
        share(figures["share_of_budget"]),
    ]


def _succeeded(figures: Json) -> str:
    counted = f"{figures['succeeded']}/{figures['ended']} {share(figures['success_rate'])}"
    return counted if figures["ended"] else "-"


def aligned(table: Table) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
