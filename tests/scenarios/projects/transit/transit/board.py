"""The text shown at a stop."""

from pathlib import Path

from transit import settings, timetable
from transit.clock import countdown, format_time
from transit.network import find


def render(code: str, now: int) -> str:
    stop = find(code)
    lines = [stop.name.upper()]
    coming = timetable.departures(timetable.load(), stop.code, now)
    for trip in coming[: settings.board_rows()]:
        at = trip.calls[stop.code]
        lines.append(f"{format_time(at)} {trip.line} {find(trip.terminus).name:<11} {countdown(at - now)}")
    return "\n".join(lines) + "\n"


def publish(code: str, now: int, target: Path) -> None:
    target.write_text(render(code, now), "utf-8")
