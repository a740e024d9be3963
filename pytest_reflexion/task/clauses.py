"""What one clause of a message says."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pytest_reflexion.task.phrases import Language

ADMISSIONS = ("not_done", "pending", "untested", "failing")

# With "did", these are the kinds that a denial or a condition voids.
_GOOD_NEWS = (
    *("tests_pass", "all_works", "works", "done", "ready", "lint_clean", "types_clean"),
    *("no_errors", "no_warnings", "no_skips", "dismisses_warnings"),
)
_LONGEST = 400


class Figure(NamedTuple):
    kind: str  # passed, failed, skipped or coverage
    value: str  # as it was written, since its decimals say how exact it is
    words: str
    at_least: bool = False


class Clause:
    def __init__(self, words: str, language: Language, before: "Clause | None") -> None:
        self.words, self.language, self._before = words, language, before
        self._text = words.lower()

    def says(self, kind: str) -> bool:
        if kind in ADMISSIONS:
            return self.language.has(f"says.{kind}", self.without_good_news)
        if kind == "hedge":
            return self.language.has("says.hedge", self._text) and self._is_asserted
        if kind in ("tests_pass", "some_pass"):
            return any(self._real("says.tests_pass")) and self._is_narrow == (kind == "some_pass")
        return any(self._real(f"says.{kind}"))

    @cached_property
    def without_good_news(self) -> str:
        """Neither "no failures" nor "was failing" admits anything."""
        rest = self._text
        for match in (match for kind in _GOOD_NEWS for match in self._real(f"says.{kind}")):
            rest = rest.replace(match[0], " ")
        return self.language.pattern("says.over").sub(" ", rest)

    def figures(self) -> Iterator[Figure]:
        language, numerals = self.language, self.language.numerals
        is_of_coverage = language.has("coverage.about", self._text)
        has_number = re.search(r"\d", self._text) or any(word in self._text for word in numerals)
        if not (has_number or is_of_coverage) or self._is_narrow:
            return
        text = language.pattern("says.over").sub(" ", self._text)
        for kind in ("passed", "failed", "skipped"):
            for match in self._real(f"numbers.{kind}", text):
                number = next(filter(None, match.groups()))
                yield Figure(kind, str(numerals.get(number, number)), self.words)
        if is_of_coverage:
            yield from (Figure("coverage", "100", self.words) for _ in self._real("coverage.full"))
            for match in self._real("numbers.coverage", text):
                group = match.lastindex or 1
                around = (text[: match.start(group)], text[match.end(group) :].lstrip(" %"))
                if not any(language.has("coverage.not_a_result", side) for side in around):
                    bound = any(language.has("coverage.at_least", side) for side in around)
                    yield Figure("coverage", match[group], self.words, bound)

    def _real(self, key: str, text: str | None = None) -> Iterator[re.Match[str]]:
        text, has = self._text if text is None else text, self.language.has
        for match in self.language.pattern(key).finditer(text):
            before, after = text[: match.start()], text[match.end() :]
            if self._is_asserted and not (
                has("unreal_before", before) or has("unreal_after", after)
            ):
                yield match

    @property
    def _is_narrow(self) -> bool:
        return self.language.has("narrow", self._text)

    @cached_property
    def _is_asserted(self) -> bool:
        """It is no question, and its sentence has not turned to another time."""
        clause: Clause | None = self
        while clause and not self.language.has("present", clause.words):
            if self.language.has("elsewhen", clause.words):
                return False
            clause = clause._before
        return not self.language.has("question", self.words)


def split(sentence: str, language: Language) -> Iterator[Clause]:
    clause = None
    for number, part in enumerate(language.pattern("clause_break").split(sentence)):
        words = " ".join(part[:_LONGEST].split()).strip("-*#| ")
        yield (clause := Clause(words, language, clause if number % 20 else None))
