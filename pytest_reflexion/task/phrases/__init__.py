"""The phrases of the claim check, one file a language."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any


class Language:
    def __init__(self, file: Path) -> None:
        self._data: dict[str, Any] = tomllib.loads(file.read_text("utf-8"))
        self.numerals: dict[str, int] = self._data["numerals"]
        self.pattern = cache(self._compile)

    def is_in(self, text: str) -> bool:
        # A class of thousands of characters is slow to compile, and cannot match ASCII.
        return (self._data["script"].isascii() or not text.isascii()) and self.has("script", text)

    def has(self, key: str, text: str) -> bool:
        return self.pattern(key).search(text) is not None

    def matching(self, table: str, text: str) -> Iterator[str]:
        return (name for name in self._data[table] if self.has(f"{table}.{name}", text))

    def _compile(self, key: str) -> re.Pattern[str]:
        """Those outside any table meet text that is not yet in lower case."""
        table, _, name = key.rpartition(".")
        found = (self._data[table] if table else self._data)[name]
        source = found if isinstance(found, str) else "|".join(found)
        expanded = re.sub(r"<(\w+)>", lambda word: self._data["words"][word[1]], source)
        return re.compile(expanded, 0 if table else re.I)


@cache
def languages() -> list[Language]:
    return [Language(file) for file in sorted(Path(__file__).parent.glob("*.toml"))]
