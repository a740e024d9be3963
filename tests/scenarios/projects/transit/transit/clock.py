"""Times, held as minutes since midnight. Night trams run past 24:00."""

import re

TIME = re.compile(r"(\d{1,2}):([0-5]\d)")


def parse_time(text: str) -> int:
    found = TIME.fullmatch(text)
    if found is None:
        raise ValueError(f"not a time: {text}")
    return int(found[1]) * 60 + int(found[2])


def format_time(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    return f"{hours % 24:02d}:{rest:02d}"


def countdown(minutes: int) -> str:
    """Word a wait for the board.

    >>> countdown(75)
    '1 h 15 min'
    >>> countdown(0)
    'due'
    """
    if minutes < 1:
        return "due"
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min"
