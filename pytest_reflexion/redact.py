"""Remove secrets from text before it is stored or printed."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

MASK = "[redacted]"

_SECRET_WORD = (
    r"(?:secret|passw(?:or)?d|passphrase|token|credential|(?:api|access|private|signing)[_-]?key)"
)
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}|(?:^|_)(?:key|pass|pw|auth|dsn|salt)(?:_|$)|hook", re.I)
_PUBLIC_NAME = re.compile(
    r"(?:GITHUB|GITLAB|CI|RUNNER|GIT|LC|XDG|PYTEST|COVERAGE|REFLEXION|TERM|CONDA|TOX|UV|PIP)_.*"
    r"|PYTHON.*|.*PATH|HOME|PWD|OLDPWD|SHELL|TERM|LANG|USER|LOGNAME|HOSTNAME|TZ|_"
)
# Paths, words, dotted names, numbers and bare addresses stand in ordinary code and messages too.
_ORDINARY_VALUE = re.compile(
    r"(?:[A-Za-z]:)?[/\\~.-].*|[A-Za-z_.]{1,24}|[\d.:,-]+|\w+://[\w.:-]*/?|\w+:///.*", re.S
)
_SHAPES = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abprs]-|hf_|npm_|pypi-|AIza)"
    r"[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/]{5,})@")
# In each, group 1 stays and the rest of the match goes.
_AFTER_A_LABEL = [
    r"(://[^\s/:@'\"]{0,200}:)(?![{$%\[])[^\s/'\"]{1,500}(?=@)",
    r"(\b(?:Bearer|Basic) )(?=[\w.~+/=-]*[\d=])[\w.~+/=-]{8,}",
    rf"(?i)({_SECRET_WORD}(?:_key)?[\"']?\]?(?:: ?str)? {{0,40}}(?:==?|:)\s{{0,80}}b?[\"'])"
    r"(?![{$%\[])[^\"'\s]{6,}(?=[\"'])",
    rf"(?i)((?:env|environ\.get|setdefault)\(\s*[\"']\w*{_SECRET_WORD}(?:_key)?[\"'],\s*[\"'])"
    r"(?![{$%\[])[^\"'\s]{6,}(?=[\"'])",
    # Unquoted, only where it cannot be code: `token=next_token` must survive in a diff.
    rf"(?i)({_SECRET_WORD}(?:_key)? ?[=:] ?)(?=[\w+/-]*[\d-])[\w+/=-]{{6,}}(?![\w+/=.(\[-])",
]
# A formatter puts a long value on lines of its own, in one piece or several.
_WRAPPED = (
    rf"(?i)({_SECRET_WORD}(?:_key)?[\"']?\]?(?:: ?str)? ?(?:==?|:) ?\()"
    r"((?:\s*[br]?[\"'][^\"'\s]+[\"'](?: +#[^\n]*(?=\n))?)+)(?=,?\s*\))"
)
# One of these stands in any text that those match. Few texts have one, and compiling them is slow.
_LABELS = ("://", "bearer ", "basic ", "secret", "pass", "token", "credential", "key")
_GIVEAWAY = re.compile(r"[@=: ]|[\w-]{19}")
_ELLIPSIS = re.compile(r"([^\s'\"]{0,200}?)\.\.\.([^\s'\"]{0,200})")
_ASSIGNMENT = re.compile(r"(?m)^ *(?:export )?(\w+) *= *(?:([\"'])((?s:.*?))\2|(.*?)(?: #.*)?$)")
_from_files: dict[tuple[str, str], None] = {}  # names with their values, in order


def include_env_files(*folders: Path) -> None:
    """Treat values in `.env` files like those in the environment: tests often load them."""
    for path in (path for folder in folders for path in folder.glob(".env*")):
        with suppress(OSError):
            if path.is_file() and not path.name.endswith((".example", ".sample", ".template")):
                for name, _, quoted, plain in _ASSIGNMENT.findall(
                    path.read_text("utf-8-sig", "replace")
                ):
                    _from_files[name, quoted or plain.strip()] = None


def include_variable(name: str, value: str) -> None:
    """For one that is taken out of the environment."""
    _from_files[name, value] = None


def known_secrets(environ: Mapping[str, str] = os.environ) -> tuple[str, ...]:
    # The one that changes with every test would defeat the cache.
    steady = (pair for pair in environ.items() if pair[0] != "PYTEST_CURRENT_TEST")
    return _secret_values((*steady, *_from_files))


def redact(text: str, secrets: tuple[str, ...] | None = None) -> str:
    """Mask secrets, leaving each line in its place. For many texts, pass `known_secrets()`."""
    secrets = known_secrets() if secrets is None else secrets
    text = encodable(text)
    for secret in secrets:
        text = text.replace(secret, MASK + "\n" * secret.count("\n"))
    if secrets and "..." in text:
        text = _ELLIPSIS.sub(lambda match: _mask_stumps(match, secrets), text)
    text = re.sub(_SHAPES, lambda match: MASK + "\n" * match[0].count("\n"), text)
    if any(map(text.lower().__contains__, _LABELS)):
        for pattern in _AFTER_A_LABEL:
            text = re.sub(pattern, rf"\1{MASK}", text)
        text = re.sub(_WRAPPED, _mask_pieces, text)
    return text


def encodable(text: str) -> str:
    """Bytes that were not UTF-8 reach Python as surrogates, which SQLite and JSON refuse."""
    return text.encode(errors="replace").decode()


def may_hold_secret(text: str, secrets: tuple[str, ...]) -> bool:
    """A quick look, for where there are tens of thousands of short texts."""
    return any(map(text.__contains__, secrets)) or _GIVEAWAY.search(text) is not None


def redact_all(value: Any, secrets: tuple[str, ...] | None = None) -> Any:
    """The same for every string in JSON data."""
    secrets = known_secrets() if secrets is None else secrets
    if isinstance(value, dict):
        return {
            redact(key, secrets): MASK
            if isinstance(item, str) and item and re.fullmatch(rf"(?i)\w*{_SECRET_WORD}", key)
            else redact_all(item, secrets)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [redact_all(item, secrets) for item in value]
    return redact(value, secrets) if isinstance(value, str) else value


@lru_cache(maxsize=4)
def _secret_values(variables: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    values = {value for name, value in variables if _is_secret(name, value)}
    values |= {part for value in values for part in _parts(value)}
    spellings = {spelling for value in values for spelling in _spellings(encodable(value))}
    return tuple(sorted(spellings, key=lambda value: (-len(value), value)))


def _is_secret(name: str, value: str) -> bool:
    if _SECRET_NAME.search(name):
        return len(value.strip()) >= 5 and value.lower() != "false"
    if _URL_PASSWORD.search(value):
        return True
    return len(value) >= 8 and not (
        _PUBLIC_NAME.fullmatch(name) or _ORDINARY_VALUE.fullmatch(value)
    )


def _parts(value: str) -> Iterator[str]:
    """Code takes URLs apart, and pytest shows long strings line by line."""
    for password in _URL_PASSWORD.findall(value):
        if not (password.isalpha() and password.islower()):  # `postgres` is a word in code too
            yield from (password, unquote(password))
    for line in map(str.strip, re.split(r"\n|\\n", value)):
        is_random = line.isalnum() and not _ORDINARY_VALUE.fullmatch(line)
        if len(line) >= (8 if is_random else 16):
            yield line


def _spellings(value: str) -> set[str]:
    return {value, repr(value)[1:-1], json.dumps(value)[1:-1], quote(value), quote(value, safe="")}


def _mask_pieces(match: re.Match[str]) -> str:
    if len(match[2].strip()) < 8:  # six characters, as elsewhere, and their quotes
        return match[0]
    return match[1] + re.sub(r"([\"'])[^\"'\s]+\1", rf"\1{MASK}\1", match[2])


def _mask_stumps(match: re.Match[str], secrets: tuple[str, ...]) -> str:
    """pytest shortens long values to 'head...tail', and either stump may be part of a secret."""
    head, tail = match.groups()
    for start in range(len(head) - 3):
        if any(secret.startswith(head[start:]) for secret in secrets):
            head = head[:start] + MASK
            break
    for end in range(len(tail), 3, -1):
        if any(secret.endswith(tail[:end]) for secret in secrets):
            tail = MASK + tail[end:]
            break
    return f"{head}...{tail}"
