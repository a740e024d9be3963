"""Which edits to ruff's settings loosen them."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import Config
from pytest_reflexion.collect import lint
from pytest_reflexion.collect.findings import NoAnswer
from pytest_reflexion.collect.settings.edits import Edit, looser, unknown
from pytest_reflexion.flags import some
from pytest_reflexion.settings import matches


def compare(old: Config, new: Config, change: Change, folder: Path) -> Iterator[Edit]:
    selection = ("select", "extend-select", "ignore", "extend-ignore")
    per_file = ("per-file-ignores", "extend-per-file-ignores")
    exclusion = ("exclude", "extend-exclude")
    yield from map(Edit, (*selection, *per_file, *exclusion))
    if not old.path:
        return
    try:
        enabled = lint.enabled_rules(old, folder)
        lost = sorted(enabled - lint.enabled_rules(new, folder))
    except NoAnswer:
        # ruff no longer takes the old settings; if it refuses the new, the lint check says so.
        yield unknown("select", "could not be compared")
        return
    if lost:
        key = next((key for key in selection if old.items(key) != new.items(key)), "select")
        yield looser(key, f"switches off {some(lost, 5)}")

    def covered(config: Config, patterns: Iterable[str]) -> set[str]:
        return {
            p for p in change.after.python_files for x in patterns if _ruff_matches(config, p, x)
        }

    if hidden := covered(new, new.items(*exclusion)) - covered(old, old.items(*exclusion)):
        moved = {
            f.path
            for f in change.files
            if f.old_path and any(_ruff_matches(old, f.old_path, x) for x in old.items(*exclusion))
        }
        if hidden := hidden - moved:
            key = next(key for key in exclusion if new.items(key))
            yield looser(key, f"now leaves out {some(sorted(hidden))}")
    for key in per_file:
        for pattern, codes in new.values.get(key, {}).items():
            for path in sorted(covered(new, [pattern])):
                excused = tuple(
                    code.replace("ALL", "")
                    for name in per_file
                    for earlier, listed in old.values.get(name, {}).items()
                    if _ruff_matches(old, change.old_path(path) or path, earlier)
                    for code in listed
                )
                silenced = [r for r in enabled if _selects(codes, r) and not _selects(excused, r)]
                if silenced:
                    yield looser(key, f"switches off {some(sorted(silenced))} for {pattern}")
                    break
    for key in old.values.keys() | new.values.keys():
        is_limit = re.search(r"\bmax-|^line-length$", key)
        if is_limit and (key != "line-length" or "E501" in enabled):
            default = 88 if key == "line-length" else None
            was, now = old.values.get(key, default), new.values.get(key, default)
            if isinstance(was, int) and isinstance(now, int):
                yield looser(key, f"went from {was} to {now}") if now > was else Edit(key)


def _selects(prefixes: Iterable[str], code: str) -> bool:
    return any(
        re.match(rf"{re.escape(p)}(?:\d|$)" if p not in ("", "ALL") else "", code) for p in prefixes
    )


def _ruff_matches(config: Config, path: str, pattern: str) -> bool:
    """ruff tries a pattern on the path from its settings' folder, and on each name in it."""
    inside = path.removeprefix(config.folder).lstrip("/")
    simple = pattern.replace("/**/", "/*").removeprefix("**/").removesuffix("/**")
    return matches(path, [config.folder or "*"]) and (
        matches(inside, [simple]) or any(fnmatchcase(name, simple) for name in inside.split("/"))
    )
