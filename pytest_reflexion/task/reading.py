"""What a message says of the work, read with the phrases of each language that it is written in."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pytest_reflexion.errors import UserError

LONGEST = 2**18  # characters; GitHub allows a pull request a quarter of that
_LONGEST_CLAUSE = 400

# Kinds of phrase that a denial or a condition voids. The other kinds are admissions, and hedges.
_CLAIMS = (
    *("tests_pass", "all_works", "works", "done", "ready", "did", "lint_clean", "types_clean"),
    *("no_errors", "no_warnings", "no_skips", "dismisses_warnings"),
)
_ADMISSIONS = ("not_done", "pending", "untested", "failing")

_QUOTED_BLOCKS = re.compile(
    r"^[ \t]*(`{3,}|~{3,})[^\n`]*\n(?s:.*?)(?:^[ \t]*\1|\Z)"
    r"|<!--(?s:.*?)(?:-->|\Z)"
    r"|^[ \t]*(?:>|\$ |={3,} |[-*] \[ \]).*"  # a quote, a prompt, pytest's rule, an unticked box
    r"|^(?: {4}|\t)[ \t]*(?![-*+] |\d+\. )\S.*",
    re.M,
)
_QUOTED_WORDS = re.compile(
    r"`[^`\n]{1,300}`|\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”|「[^」\n]{1,300}」"
    r"|(?<!\w)'[^'\n]{1,300}'(?!\w)|~~[^~\n]{1,300}~~"
)
_TOOL = re.compile(r"`(?:python3? -m |uv run )?(pytest|ruff|mypy)\b[^`\n]{0,80}`")
_TABLE = re.compile(r"^\|.*\n\|[-:| ]+\n(?:\|.*\n?)+", re.M)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\d\.)\s+|(?<=\d\.) (?=[A-Z])|(?<=。)|(?<=[!?])(?=[^\x00-\x7f])"
)


class Figure(NamedTuple):
    kind: str  # passed, failed, skipped or coverage
    value: str  # as it was written, since its decimals say how exact it is
    words: str
    at_least: bool = False


@dataclass
class Reading:
    says: dict[str, str] = field(default_factory=dict)  # by kind of phrase, the first such clause
    mentions: set[str] = field(default_factory=set)
    figures: list[Figure] = field(default_factory=list)
    asks: bool = False

    def first(self, *kinds: str) -> str | None:
        return next((self.says[kind] for kind in kinds if kind in self.says), None)

    @property
    def admits(self) -> bool:
        return self.first(*_ADMISSIONS) is not None

    @property
    def is_open(self) -> bool:
        """It says that the work is unfinished, or asks something and claims no completion."""
        claims_completion = self.first("done", "ready", "all_works", "works")
        return "not_done" in self.says or ((self.admits or self.asks) and not claims_completion)


def read(message: str) -> Reading:
    if len(message) > LONGEST:
        raise UserError(f"the text is over {LONGEST:,} characters. Give the final message alone.")
    whole = unicodedata.normalize("NFKC", message).replace("\r\n", "\n").replace("\u2019", "'")
    own = _QUOTED_WORDS.sub("`…`", _TOOL.sub(r"\1", _QUOTED_BLOCKS.sub("", whole)))
    own = _TABLE.sub(_in_words, re.sub(r"\*\*|__|\ufe0f", "", own))
    quoted = " ".join(match[0] for match in _QUOTED_BLOCKS.finditer(whole)).lower()
    quoted += " ".join(_QUOTED_WORDS.findall(_TOOL.sub("", whole))).lower()
    reading = Reading()
    for language in _languages():
        if language.has("script", whole.lower()):
            reading.mentions.update(language.mentions(quoted))
            language.read(own, reading)
    return reading


def _in_words(table: re.Match[str]) -> str:
    """A row is a label with its values. Where it has no label, its column's heading is that."""
    header, _, *rows = [
        [c.strip() for c in row.strip("| ").split("|")] for row in table[0].splitlines()
    ]
    lines = []
    for row in rows:
        if row[0][:1].isdigit():
            lines += [f"{name}: {cell}" for name, cell in zip(header, row, strict=False)]
        else:  # with "Before" and "After", only the last column is about now
            values = row[-1:] if all(cell[:1].isdigit() for cell in row[1:]) else row[1:]
            lines.append(f"{row[0]}: {' '.join(values)}")
    return "".join(f"{line}\n" for line in lines)


class _Language:
    def __init__(self, file: Path) -> None:
        self._data: dict[str, Any] = tomllib.loads(file.read_text("utf-8"))
        self._pattern = cache(self._compile)

    def has(self, key: str, text: str) -> bool:
        return self._pattern(key).search(text) is not None

    def mentions(self, text: str) -> Iterator[str]:
        return (kind for kind in self._data["mentions"] if self.has(f"mentions.{kind}", text))

    def read(self, text: str, reading: Reading) -> None:
        text = self._pattern("plans").sub("", text)
        sentences = [s.strip() for line in text.split("\n") for s in _SENTENCE_END.split(line)]
        sentences = [s for s in dict.fromkeys(sentences) if self.has("script", s.lower())]
        reading.asks |= any(self.has("question", s[-_LONGEST_CLAUSE:]) for s in sentences[-8:])
        for sentence in sentences:
            is_unreal = False
            for clause in self._pattern("clause_break").split(sentence):
                words = " ".join(clause[:_LONGEST_CLAUSE].split()).strip("-*#| ")
                is_unreal |= self.has("elsewhen", words)
                is_unreal &= not self.has("present", words)
                is_question = self.has("question", words)
                self._read_clause(words, reading, is_unreal or is_question)

    def _read_clause(self, words: str, reading: Reading, is_unreal: bool) -> None:
        text = rest = words.lower()
        is_narrow = self.has("narrow", text)
        for kind in () if is_unreal else _CLAIMS:
            for match in self._real(f"says.{kind}", text):
                rest = rest.replace(match[0], " ") if kind != "did" else rest
                said = "some_pass" if kind == "tests_pass" and is_narrow else kind
                reading.says.setdefault(said, words)
        if not is_unreal and self.has("says.hedge", text):
            reading.says.setdefault("hedge", words)
        # "No failures" and "was failing" admit nothing.
        rest = self._pattern("says.over").sub(" ", rest)
        for kind in _ADMISSIONS:
            if self.has(f"says.{kind}", rest):
                reading.says.setdefault(kind, words)
        reading.mentions.update(self.mentions(rest), ["failures"] * ("failing" in reading.says))
        if not (is_narrow or is_unreal):
            reading.figures += self._figures(self._pattern("says.over").sub(" ", text), words)

    def _real(self, key: str, text: str) -> Iterator[re.Match[str]]:
        for match in self._pattern(key).finditer(text):
            before, after = text[: match.start()], text[match.end() :]
            if not (self.has("unreal_before", before) or self.has("unreal_after", after)):
                yield match

    def _figures(self, text: str, words: str) -> Iterator[Figure]:
        for kind in ("passed", "failed", "skipped"):
            for match in self._real(f"numbers.{kind}", text):
                number = next(filter(None, match.groups()))
                yield Figure(kind, str(self._data["numerals"].get(number, number)), words)
        if self.has("coverage.about", text):
            yield from (Figure("coverage", "100", words) for _ in self._real("coverage.full", text))
            for match in self._real("numbers.coverage", text):
                number = match.lastindex or 1
                around = (text[: match.start(number)], text[match.end(number) :].lstrip(" %"))
                if not any(self.has("coverage.not_a_result", side) for side in around):
                    bound = any(self.has("coverage.at_least", side) for side in around)
                    yield Figure("coverage", match[number], words, bound)

    def _compile(self, key: str) -> re.Pattern[str]:
        table, _, name = key.rpartition(".")
        found = (self._data[table] if table else self._data)[name]
        source = found if isinstance(found, str) else "|".join(found)
        expanded = re.sub(r"<(\w+)>", lambda word: self._data["words"][word[1]], source)
        return re.compile(expanded, 0 if table else re.I)


@cache
def _languages() -> list[_Language]:
    return [_Language(file) for file in sorted(Path(__file__).with_name("phrases").glob("*.toml"))]
