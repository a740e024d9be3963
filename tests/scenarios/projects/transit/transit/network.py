"""Stops and their zones."""

import csv
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parent / "data"


class Stop(NamedTuple):
    code: str
    name: str
    zone: int


class UnknownStop(LookupError):
    """No stop has this code."""


with (DATA / "stops.csv").open(encoding="utf-8") as file:
    STOPS = {row["code"]: Stop(row["code"], row["name"], int(row["zone"])) for row in csv.DictReader(file)}


def find(code: str) -> Stop:
    key = code.upper()
    if key not in STOPS:
        raise UnknownStop(f"no such stop: {code}")
    return STOPS[key]


def zones_crossed(start: str, end: str) -> int:
    return abs(find(end).zone - find(start).zone)
