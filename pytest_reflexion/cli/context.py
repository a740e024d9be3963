"""The terminal, as the subcommands read from it and write to it."""

import argparse
import json
import os
import shutil
import sys

from pytest_reflexion import apology
from pytest_reflexion.errors import UserError
from pytest_reflexion.report.terminal import Terminal
from pytest_reflexion.report.view import plain


def terminal() -> Terminal:
    return Terminal(*style())


def style() -> tuple[int, bool]:
    """The width, and whether to use colour, as pytest decides it."""
    variables = os.environ
    if variables.get("PY_COLORS") in ("0", "1"):
        colour = variables["PY_COLORS"] == "1"
    elif variables.get("NO_COLOR") or variables.get("FORCE_COLOR"):
        colour = not variables.get("NO_COLOR")
    else:
        colour = sys.stdout.isatty() and variables.get("TERM") != "dumb"
    return shutil.get_terminal_size().columns, colour


def given_text(words: list[str], longest: int) -> str:
    """From the command line, or from stdin for `-`."""
    if words != ["-"]:
        return " ".join(words)
    if not sys.stdin:
        raise UserError("`-` reads the text from standard input, which is closed.")
    text = sys.stdin.buffer.read(4 * longest + 4).decode("utf-8-sig", "replace")
    if len(text) > longest:
        raise UserError(
            f"the text is over {longest:,} characters. Give only the part that matters."
        )
    if "\0" in text or text.count("\ufffd") > 1:  # read wrongly, a claim would pass for none
        raise UserError("the text is not UTF-8. Save it as that.")
    return text


def say(text: str) -> None:
    """Print text that may hold the project's own, or a stranger's."""
    show(plain(text) + "\n")


def apologise(error: Exception) -> None:
    print(plain(f"reflexion: {apology.for_fault(error)}"), file=sys.stderr)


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
