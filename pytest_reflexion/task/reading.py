"""What a message says of the work, read with the phrases of each language that it is written in."""

import re
import unicodedata
from functools import cache, cached_property

from pytest_reflexion.errors import UserError
from pytest_reflexion.task import clauses, phrases
from pytest_reflexion.task.clauses import Figure
from pytest_reflexion.task.phrases import Language

LONGEST = 2**18  # characters; GitHub allows a pull request a quarter of that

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


class Reading:
    """Each kind of phrase is looked for when it is first asked about: compiling them all would
    take longer than the rest of the stop hook."""

    def __init__(self, message: str) -> None:
        if len(message) > LONGEST:
            raise UserError(
                f"the text is over {LONGEST:,} characters. Give the final message alone."
            )
        whole = unicodedata.normalize("NFKC", message).replace("\u2019", "'")
        whole = re.sub(r"\r\n?", "\n", whole)
        own = _QUOTED_WORDS.sub("`…`", _TOOL.sub(r"\1", _QUOTED_BLOCKS.sub("", whole)))
        own = _TABLE.sub(_in_words, re.sub(r"\*\*|__|\ufe0f", "", own))
        self._whole, self._find = whole, cache(self._first_of)
        self._languages = [each for each in phrases.languages() if each.is_in(whole)]
        self._sentences = {language: _sentences(own, language) for language in self._languages}
        self._clauses = [
            clause
            for language, sentences in self._sentences.items()
            for sentence in sentences
            for clause in clauses.split(sentence, language)
        ]

    def first(self, *kinds: str) -> str | None:
        """The words of the first clause that says one of these things."""
        return next(filter(None, map(self._find, kinds)), None)

    @property
    def admits(self) -> bool:
        return self.first(*clauses.ADMISSIONS) is not None

    @property
    def asks(self) -> bool:
        endings = ((each, s[-400:]) for each, found in self._sentences.items() for s in found[-8:])
        return any(language.has("question", ending) for language, ending in endings)

    @property
    def is_open(self) -> bool:
        """It says that the work is unfinished, or asks something and claims no completion."""
        claims_completion = self.first("done", "ready", "all_works", "works")
        return bool(
            self.first("not_done") or ((self.admits or self.asks) and not claims_completion)
        )

    @cached_property
    def figures(self) -> list[Figure]:
        return [figure for clause in self._clauses for figure in clause.figures()]

    @cached_property
    def mentions(self) -> set[str]:
        """The kinds of trouble that the reader is told of, in quoted output too."""
        quoted = [match[0] for match in _QUOTED_BLOCKS.finditer(self._whole)]
        quoted += _QUOTED_WORDS.findall(_TOOL.sub("", self._whole))
        texts = [(language, " ".join(quoted).lower()) for language in self._languages]
        texts += [(clause.language, clause.without_good_news) for clause in self._clauses]
        found = {kind for language, text in texts for kind in language.matching("mentions", text)}
        return found | ({"failures"} if self.first("failing") else set())

    def _first_of(self, kind: str) -> str | None:
        return next((clause.words for clause in self._clauses if clause.says(kind)), None)


def _sentences(text: str, language: Language) -> list[str]:
    lines = language.pattern("plans").sub("", text).split("\n") if "\n" in text else [text]
    found = dict.fromkeys(each.strip() for line in lines for each in _SENTENCE_END.split(line))
    return [sentence for sentence in found if language.has("script", sentence)]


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
