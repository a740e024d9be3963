"""Small bar charts, in HTML and CSS alone."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from pytest_reflexion.report.page.elements import tag


class Bar(NamedTuple):
    label: str
    value: float | None  # None: not observed, so it gets a gap
    shown: str
    tone: str = "plain"


def columns(title: str, bars: list[Bar], top: float | None = None) -> Element | None:
    """For a series in time, oldest first."""
    known = [bar for bar in bars if bar.value is not None]
    if not known:
        return None
    marks = [
        tag(f"i.{bar.tone}", style=f"height:{share}", title=f"{bar.label}: {bar.shown}")
        for bar, share in _scaled(bars, top)
    ]
    caption = tag("figcaption", title, tag("span.faint", "latest ", tag("b", known[-1].shown)))
    ends = dict.fromkeys([bars[0].label, bars[-1].label])
    highest = max(known, key=lambda bar: bar.value or 0)
    scale = [f"highest {highest.shown}"] * (len({bar.value for bar in known}) > 1)
    first, *last = ends
    axis = tag("div.axis", *(tag("span", label) for label in (first, *scale, *last)))
    plot = tag("div.columns", *marks, role="img", aria_label=f"{title}: {known[-1].shown} at last")
    return tag("figure", caption, plot, axis)


def rows(title: str, bars: list[Bar], top: float | None = None) -> Element | None:
    """For things with names."""
    cells = [
        cell
        for bar, share in _scaled(bars, top)
        if bar.value is not None
        for cell in (
            tag("span", bar.label),
            tag("span", tag(f"i.{bar.tone}", style=f"width:{share}")),
            tag("b", bar.shown),
        )
    ]
    return tag("figure", tag("figcaption", title), tag("div.rows", *cells)) if cells else None


def _scaled(bars: list[Bar], top: float | None) -> list[tuple[Bar, str]]:
    top = top or max(bar.value or 0 for bar in bars) or 1
    return [
        (bar, "0" if bar.value is None else f"{max(min(100 * bar.value / top, 100), 4):.0f}%")
        for bar in bars
    ]
