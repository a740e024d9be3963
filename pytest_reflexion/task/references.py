"""The references in an answer, and whether what they name exists."""

import builtins
import importlib.util
import os
import pkgutil
import posixpath
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from pytest_reflexion.change.tree import Tree

_URL = re.compile(r"https?://[\w-]+(?:\.[\w-]+)+[^\s)>]*", re.A)
_TOKEN = re.compile(r"`[^`\n]+`|[\w./\\:\[\]-]+(?:\(\))?")
_JAPANESE = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]+")
_FILE = re.compile(r"\w\.(?:pyi?|md|rst|txt|toml|cfg|ini|json|ya?ml|csv|html|sql|sh|lock)$")
_SYMBOL = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
# Prose has none of these: an underscore, a dot between names, a call, or capitals inside a word.
_LOOKS_LIKE_CODE = re.compile(r"[^\W_]_|^_\w|\w\w\.[^\W\d]\w|\(\)$")
_ACT_WHEN_IMPORTED = {"antigravity", "this", "idlelib", "turtledemo", "test"}


@dataclass
class References:
    found: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # of the repository, for those that were found


class Resolver:
    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree, self._folder = tree, folder

    def resolve(self, answer: str) -> References:
        """A link is taken at its word, since nothing here goes over the network."""
        result = References(_URL.findall(answer))
        for token in dict.fromkeys(_TOKEN.findall(_URL.sub(" ", answer))):
            whole = token.strip("`").rstrip(".:").replace("\\", "/")
            # Japanese puts no space between a name and its particle.
            for name in [whole] if self._files(whole) else _JAPANESE.split(whole):
                self._add(name, token.startswith("`"), result)
        return result

    def _add(self, name: str, quoted: bool, result: References) -> None:
        path, _, inside = name.partition(":")
        is_path = bool(_FILE.search(path)) or "::" in name or path.endswith("/")
        bare = name.removesuffix("()")
        if (is_path or "/" in path or quoted) and (files := self._files(path)):
            homes = [file for file in files if self._holds(file, inside.lstrip(":"))]
        elif is_path or (path.count("/") and self._files(path.partition("/")[0])):
            homes = []
        elif re.fullmatch(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,40}", name):
            (result.found if self._tree.repository.commit(name) else result.missing).append(name)
            return
        elif _SYMBOL.fullmatch(bare) and (quoted or _LOOKS_LIKE_CODE.search(name)):
            homes = self._defining(bare)
            if not (homes or hasattr(builtins, bare)) and (
                self._is_used(bare) or _is_installed(bare)
            ):
                result.found.append(name)
                return
            top = bare.partition(".")[0]
            is_prose = (
                not quoted and re.fullmatch(r"[A-Za-z]+\.[a-z]+", name) and not self._is_used(top)
            )
            if not homes and (hasattr(builtins, bare) or (is_prose and not _is_installed(top))):
                return  # print() is no reference, and Node.js no mistake
        elif re.fullmatch(r"[A-Z]\w+[A-Z][a-z]\w*", name) and (homes := self._defining(name)):
            pass  # GitHub and PostgreSQL look like this too, so it is never missing
        else:
            return
        (result.found if homes else result.missing).append(name)
        result.files += homes[:1] if len(homes) == 1 else []

    def _files(self, path: str) -> list[str]:
        """The file of that name, or those in the folder. A unique ending will do."""
        root = self._tree.repository.root.as_posix()
        path = path.removeprefix(f"{root}/")
        for base in (self._folder, "") if path.strip("./") else ():
            whole = posixpath.normpath(posixpath.join(base, path))
            if found := [p for p in self._tree.blobs if f"{p}/".startswith(f"{whole}/")]:
                return found
        return [p for p in self._tree.blobs if p.endswith(f"/{path}")]

    def _holds(self, file: str, inside: str) -> bool:
        module = self._tree.module(file) if inside else None
        if not module:
            return True
        if lines := re.fullmatch(r"(?:\d+-)?(\d{1,9})(?::\d+)?", inside):
            return 0 < int(lines[1]) <= len(module.text.splitlines())
        wanted = inside.partition("[")[0].removesuffix("()").replace("::", ".")
        names = [f"{unit.scope}{name}" for unit in module.units for name in unit.names]
        return any(f".{name}".endswith(f".{wanted}") for name in names)

    def _defining(self, symbol: str) -> list[str]:
        last, tree = symbol.rpartition(".")[2], self._tree
        found = [p for p in tree.python_files if f".{tree.module_name(p)}".endswith(f".{symbol}")]
        for path in (path for path, text in self._texts.items() if last in text):
            units = (unit for unit in tree.module(path).units if not unit.is_import)
            names = (f".{tree.module_name(path)}.{u.scope}{n}" for u in units for n in u.names)
            if any(name.endswith(f".{symbol}") for name in names):
                found.append(path)
        return found

    def _is_used(self, symbol: str) -> bool:
        """As a parameter, an attribute or an import."""
        word = re.compile(rf"\b{re.escape(symbol)}\b")
        return any(symbol in text and word.search(text) for text in self._texts.values())

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {path: self._tree.module(path).text for path in self._tree.python_files}


def _is_installed(symbol: str) -> bool:
    """Of other packages than Python's own, nothing is imported: that would run their code."""
    top, _, rest = symbol.partition(".")
    if top in sys.stdlib_module_names - _ACT_WHEN_IMPORTED or (rest and hasattr(builtins, top)):
        try:
            name = f"builtins:{symbol}" if hasattr(builtins, top) else symbol
            return "__main__" not in symbol and pkgutil.resolve_name(name) is not None
        except (ImportError, AttributeError, ValueError):
            return False
    spec = top != "__main__" and importlib.util.find_spec(top)
    if not (spec and spec.origin and rest):
        return bool(spec)
    origin = Path(spec.origin)
    if not origin.is_file() or (
        origin.is_relative_to(Path.cwd()) and "-packages" not in str(origin)
    ):
        return False  # the project's own, which has been searched
    files = origin.parent.rglob("*.py*") if spec.submodule_search_locations else [origin]
    word = re.compile(rb"\b%s\b" % os.fsencode(symbol.rpartition(".")[2]))
    sources = (file for file in files if file.suffix in (".py", ".pyi"))
    return any(word.search(file.read_bytes()) for file in islice(sources, 2000))
