"""Trips, read from disk on first use."""

import json
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from transit.clock import parse_time
from transit.network import DATA


class Trip(NamedTuple):
    line: str
    calls: dict[str, int]

    @property
    def terminus(self) -> str:
        return list(self.calls)[-1]


@cache
def load() -> tuple[Trip, ...]:
    rows = json.loads((DATA / "timetable.json").read_text("utf-8"))
    return tuple(Trip(row["line"], {k: parse_time(v) for k, v in row["calls"].items()}) for row in rows)


def departures(trips: Iterable[Trip], stop: str, after: int) -> list[Trip]:
    leaving = [t for t in trips if stop in t.calls and stop != t.terminus]
    ahead = [t for t in leaving if t.calls[stop] >= after]
    return sorted(ahead, key=lambda t: t.calls[stop])
