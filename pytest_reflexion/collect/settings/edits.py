"""What a comparison says about one key."""

from typing import NamedTuple


class Edit(NamedTuple):
    key: str
    what: str = ""  # empty: the key is known, and nothing is wrong with it
    looser: bool = False


def looser(key: str, what: str) -> Edit:
    return Edit(key, what, looser=True)


def unknown(key: str, what: str) -> Edit:
    return Edit(key, what)


def added(before: list[str], after: list[str]) -> list[str]:
    return [item for item in after if item not in before]
