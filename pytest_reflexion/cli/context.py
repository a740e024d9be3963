"""The terminal, as the subcommands read from it and write to it."""

import argparse
import json
import os
import shutil
import sys

from pytest_reflexion.report.terminal import Terminal
from pytest_reflexion.report.view import plain


def terminal() -> Terminal:
    return Terminal(*style())


def style() -> tuple[int, bool]:
    """The width, and whether to use colour, as pytest decides it."""
    forced = os.environ.get("PY_COLORS") == "1" or bool(os.environ.get("FORCE_COLOR"))
    refused = os.environ.get("PY_COLORS") == "0" or bool(os.environ.get("NO_COLOR"))
    colour = (forced or sys.stdout.isatty()) and not refused
    return shutil.get_terminal_size().columns, colour


def say(text: str) -> None:
    """Print text that may hold the project's own, or a stranger's."""
    show(plain(text) + "\n")


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
    sys.stdout.flush()


def answer(options: argparse.Namespace, value: object, text: str, status: int = 0) -> int:
    """For the commands that have `--json`."""
    if options.json:
        show(json.dumps(value, indent=2) + "\n")
    else:
        say(text)
    return status
