"""Choices taken from the environment."""

import os

CURRENCY = os.environ.get("TRANSIT_CURRENCY", "EUR")


def board_rows() -> int:
    return int(os.environ.get("TRANSIT_BOARD_ROWS", "4"))
