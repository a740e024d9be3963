"""Put text into Markdown so that it stays text, whatever it holds."""

import re

# Words and mild punctuation, with nothing that opens a list, emphasis, a link or an emoji.
_HARMLESS = re.compile(r"(?!\d+[.)] )[^\W_](?:[^\W_]|\B_\B|[ .,;()%+/='\"?!、。-]|:(?= |\d))*")


def fenced(text: str, language: str = "") -> str:
    fence = _ticks(text, fewest=3)
    return f"{fence}{language}\n{text}\n{fence}"


def code(text: str) -> str:
    line = " ".join(text.split()) or " "
    ticks, space = _ticks(line, fewest=1), " " * ("`" in line)
    return f"{ticks}{space}{line}{space}{ticks}"


def inline(text: str) -> str:
    """As prose where that is safe, else as code: an escape does not stop links and mentions."""
    line = " ".join(text.split())
    return line if _HARMLESS.fullmatch(line) and "www." not in line else code(line)


def table(header: list[str], rows: list[list[str]]) -> str:
    """The cells are Markdown already."""
    cells = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *cells])


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall(r"`+", text))])
