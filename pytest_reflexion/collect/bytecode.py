"""Python takes a file for unchanged if its size and its time in whole seconds are.

After two quick edits, the tests may so have run the code of the first.
"""

import marshal
import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import util
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.environment import packages

_HEADER = struct.Struct("<4sIII")  # Python's version, flags, the source's time and size


def drop_stale(change: Change, paths: Iterable[str]) -> dict[str, str]:
    """By path, the compiled files that stood in for other code. The next run makes them anew."""
    stale = {}
    for path in paths:
        source = change.repository.root / path
        for compiled in _compiled_forms(source) if path.endswith(".py") else ():
            with suppress(OSError, ValueError, EOFError, SyntaxError, struct.error):
                if _is_stale(compiled, source, is_edited=path in change.by_path):
                    stale[path] = str(compiled)
                    compiled.unlink()
    return stale


def _compiled_forms(source: Path) -> Iterator[Path]:
    plain = Path(util.cache_from_source(source))
    yield plain
    yield plain.with_name(f"{plain.stem}-pytest-{packages().get('pytest')}.pyc")


def _is_stale(compiled: Path, source: Path, is_edited: bool) -> bool:
    made, now = compiled.stat().st_mtime_ns, source.stat()
    is_rewritten = "-pytest-" in compiled.name  # so it cannot be compared with its source
    # A tool may have put the old time back, but never the time of that act.
    written = now.st_ctime_ns if is_edited and not is_rewritten else now.st_mtime_ns
    if made >= written:
        return False
    content = compiled.read_bytes()
    if _HEADER.unpack_from(content) != (util.MAGIC_NUMBER, 0, int(now.st_mtime), now.st_size):
        return False  # Python sees that for itself
    with warnings.catch_warnings(action="ignore"):
        code = compile(source.read_bytes(), source, "exec", dont_inherit=True)
    return is_rewritten or bool(marshal.loads(content[_HEADER.size :]) != code)
