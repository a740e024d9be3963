"""How the change edits the settings of pytest, coverage, ruff and mypy."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pytest_reflexion.change import configs
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import Config, SettingChange
from pytest_reflexion.collect.settings import of_coverage, of_mypy, of_pytest, of_ruff
from pytest_reflexion.collect.settings.edits import Edit, unknown
from pytest_reflexion.settings import matches

# Settings that hide nothing, or whose effect replay sees for itself.
_HARMLESS = {
    "pytest": r"markers|minversion|log_.*|junit_.*|console_output_style|cache_dir|pythonpath"
    r"|required_plugins|testpaths|norecursedirs|python_(files|classes|functions)|verbosity_.*",
    "coverage": r"(html|xml|json|lcov|paths)\..*|report\.(show_missing|skip_.*|sort|precision)"
    r"|run\.(parallel|data_file|relative_files|patch|concurrency|sigterm|core|disable_warnings)",
    "ruff": r"format\..*|isort\..*|(unsafe-)?fix(es|able)?|unfixable|show-fixes|output-format|src"
    r"|target-version|required-version|cache-dir|line-length|indent-width|preview",
    "mypy": r"(.*:)?(show_.*|pretty|color_output|cache_dir|python_version|mypy_path|plugins"
    r"|sqlite_cache|incremental|error_summary|num_workers|warn_unused_configs)",
}


def compare(change: Change, folder: Path) -> list[SettingChange]:
    if not change.base.commit:
        return []
    edited = [file for file in change.files if file.path.endswith((".toml", ".ini", ".cfg", "rc"))]
    folders = {posixpath.dirname(path) for f in edited for path in (f.old.path, f.new.path)}
    folders |= {change.project} if edited else set()
    judges: dict[str, Callable[[Config, Config], Iterable[Edit]]] = {
        "pytest": lambda old, new: of_pytest.compare(old, new, change),
        "coverage": lambda old, new: of_coverage.compare(old, new, change),
        "ruff": lambda old, new: of_ruff.compare(old, new, change, folder),
        "mypy": lambda old, new: of_mypy.compare(old, new, change),
    }
    found: dict[object, SettingChange] = {}
    origins = {where: change.origin(where) for where in folders}
    moved_away = {was for now, was in origins.items() if was and not matches(now, [was])}
    for where in sorted(folders - moved_away):
        places = ((change.before, origins[where]), (change.after, where))
        if not all(any(matches(p, [at or "*"]) for p in tree.python_files) for tree, at in places):
            continue  # a new project brings its own settings, and one that is gone needs none
        for tool, judge in judges.items():
            old, new = change.configs(tool, where)
            if old.values != new.values:
                for edit in _with_the_rest(list(judge(old, new)), old, new):
                    found.setdefault((tool, edit), _locate(edit, old, new, change))
    return list(found.values())


def _with_the_rest(edits: list[Edit], old: Config, new: Config) -> Iterator[Edit]:
    """Judges yield an edit with no text for each key that they know. The others are unknown."""
    yield from (edit for edit in edits if edit.what)
    known = {edit.key for edit in edits}
    for key in sorted(old.values.keys() | new.values.keys()) if old.path else ():
        if key not in known and not re.fullmatch(_HARMLESS[new.tool], key):
            was, now = (", ".join(config.items(key)) or "unset" for config in (old, new))
            if was.lower() != now.lower():
                yield unknown(key, f"went from {was} to {now}")


def _locate(edit: Edit, old: Config, new: Config, change: Change) -> SettingChange:
    paths = [path for path in (new.path, old.path) if path in change.by_path]
    others = [f.path for f in change.files if posixpath.basename(f.path) in configs.FILE_NAMES]
    path = next(filter(None, [*paths, *others, new.path, old.path]))
    line = change.after.module(path).find(re.split(r"[.:]", edit.key)[-1])
    return SettingChange(new.tool, edit.key, path, line, edit.what[:300], edit.looser)
