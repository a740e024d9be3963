"""The settings of pytest, coverage, ruff, mypy and the gate, as each tool would find them."""

import configparser
import posixpath
import re
import shlex
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from pytest_reflexion.change.tree import Tree, folders
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import fingerprint

# For each tool, its files in order of precedence, with the section that it reads in each.
SOURCES = {
    "pytest": {
        "pytest.toml": "pytest",
        ".pytest.toml": "pytest",
        "pytest.ini": "pytest",
        ".pytest.ini": "pytest",
        "pyproject.toml": "tool.pytest",
        "tox.ini": "pytest",
        "setup.cfg": "tool:pytest",
    },
    "coverage": {
        ".coveragerc": "",
        ".coveragerc.toml": "",
        "setup.cfg": "coverage",
        "tox.ini": "coverage",
        "pyproject.toml": "tool.coverage",
    },
    "ruff": {".ruff.toml": "", "ruff.toml": "", "pyproject.toml": "tool.ruff"},
    "mypy": {
        "mypy.ini": "mypy",
        ".mypy.ini": "mypy",
        "pyproject.toml": "tool.mypy",
        "setup.cfg": "mypy",
    },
    "reflexion": {"pyproject.toml": "tool.reflexion"},
}
FILE_NAMES = frozenset(name for sources in SOURCES.values() for name in sources)
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class Config:
    """Keys are flat: `run.omit` for coverage, `select` for ruff, `pkg.*:strict` for mypy."""

    tool: str
    path: str | None  # None: the project has no settings for this tool
    values: dict[str, Any]

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path or "")

    def items(self, *keys: str) -> list[str]:
        """List settings, however the file spells lists."""
        found: list[str] = []
        for key in keys:
            value = self.values.get(key, [])
            if isinstance(value, list):
                found += map(str, value)
            elif self.tool == "pytest" and key not in ("filterwarnings", "markers"):
                with suppress(ValueError):  # pytest refuses it, and says why
                    found += shlex.split(str(value))
            else:
                by_line = self.tool == "pytest" or "exclude" in key
                found += re.split(r"\n" if by_line else r"[,\n]", str(value))
        return [item.strip() for item in found if item.strip()]

    def number(self, key: str) -> float:
        try:
            return float(self.values.get(key, 0))
        except (TypeError, ValueError):
            return 0

    def is_on(self, key: str, default: bool = False) -> bool:
        return str(self.values.get(key, default)).lower() in ("true", "1", "yes", "on")


class SettingChange(NamedTuple):
    tool: str
    key: str
    path: str
    line: int | None
    what: str  # such as "went from 100 to 90"
    looser: bool  # otherwise its effect is unknown

    @property
    def about(self) -> tuple[str, str, str]:
        return (self.tool, self.key, self.what)

    @property
    def fingerprint(self) -> str:
        """That of its flag, which must be known before the gate runs."""
        return fingerprint("settings-loosened", self.path, self.about)


def nearest(tree: Tree, tool: str, folder: str) -> Config:
    for above in folders(folder):
        for name in SOURCES[tool]:
            if config := read(tree, tool, posixpath.join(above, name)):
                return config
    return Config(tool, None, {})


def read(tree: Tree, tool: str, path: str, extending: tuple[str, ...] = ()) -> Config | None:
    """None where the file is absent, or has nothing for this tool."""
    if path not in tree or path in extending:
        return None
    name = posixpath.basename(path)
    try:
        values = _values(tree, tool, path)
    except (ValueError, RecursionError, configparser.Error) as error:
        if tree.commit:
            return None  # the change may be what mends it
        raise UserError(f"{path} cannot be read: {error}. Mend that file.") from error
    if values is None and name in _SHARED_FILES:
        return None
    values = values or {}
    if tool == "ruff" and isinstance(parent := values.pop("extend", None), str):
        parent = posixpath.normpath(posixpath.join(posixpath.dirname(path), parent))
        values = _extended(read(tree, tool, parent, (*extending, path)), values)
    return Config(tool, path, values)


def _values(tree: Tree, tool: str, path: str) -> dict[str, Any] | None:
    name, text = posixpath.basename(path), tree.module(path).text
    if not text and tree.read(path):
        raise ValueError("it is not UTF-8, or not under 4 MiB")
    if name in _SHARED_FILES and tool not in text:
        return None
    reader = _from_toml if name.endswith(".toml") else _from_ini
    try:
        return reader(text, tool, SOURCES[tool].get(name, ""))
    except (TypeError, AttributeError) as error:
        raise ValueError(f"its settings for {tool} are not laid out as {tool} documents") from error


def _extended(config: Config | None, values: dict[str, Any]) -> dict[str, Any]:
    for key, value in values.items():
        adds = key.startswith("extend-") or (key == "ignore" and "select" not in values)
        if adds and isinstance(value, list):
            values[key] = (config.items(key) if config else []) + value
    return (config.values if config else {}) | values


_toml = lru_cache(maxsize=64)(tomllib.loads)  # five tools share one file, on two trees


def _from_toml(text: str, tool: str, section: str) -> dict[str, Any] | None:
    table: Any = _toml(text)
    for name in filter(None, section.split(".")):
        table = table.get(name)
        if not isinstance(table, dict):
            return None
    if tool == "pytest":
        return {**table.get("ini_options", table)}
    if tool == "mypy":
        table = dict(table)
        for override in [each.copy() for each in table.pop("overrides", [])]:
            modules = override.pop("module", [])
            for module in [modules] if isinstance(modules, str) else modules:
                table |= {f"{module}:{key}": value for key, value in override.items()}
    if tool in ("ruff", "coverage"):
        flat = _flatten(table, "")
        return {re.sub(r"^(lint|tool\.coverage)\.", "", key): v for key, v in flat.items()}
    return dict(table)


def _flatten(table: dict[str, Any], prefix: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if key.endswith("per-file-ignores"):
            flat[prefix + key] = {pattern: [*map(str, codes)] for pattern, codes in value.items()}
        elif isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _from_ini(text: str, tool: str, section: str) -> dict[str, Any] | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.read_string(text)
    values: dict[str, Any] | None = None
    for name in parser.sections():
        if tool == "coverage" and (not section or name.startswith("coverage:")):
            prefixes = [name.removeprefix("coverage:") + "."]
        elif tool == "mypy" and name.startswith("mypy-"):
            prefixes = [f"{module.strip()}:" for module in name[5:].split(",")]
        elif name == section:
            prefixes = [""]
        else:
            continue
        entries = {p + key: value or "" for p in prefixes for key, value in parser[name].items()}
        values = (values or {}) | entries
    return values
