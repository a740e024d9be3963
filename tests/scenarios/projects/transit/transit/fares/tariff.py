"""Single fares, in cents."""

from transit import settings
from transit.network import zones_crossed

FLAT = 185
PER_ZONE = 70
PEAK_EXTRA = 40
PEAKS = ((420, 570), (960, 1110))


def is_peak(at: int) -> bool:
    return any(start <= at < end for start, end in PEAKS)


def fare(start: str, end: str, at: int) -> int:
    cents = FLAT + PER_ZONE * zones_crossed(start, end)
    return cents + PEAK_EXTRA if is_peak(at) else cents


def child_fare(adult: int) -> int:
    return adult // 10 * 5


def price_tag(cents: int) -> str:
    return f"{cents / 100:.2f} {settings.CURRENCY}"
