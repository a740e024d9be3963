"""Which edits to mypy's settings loosen them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import Config
from pytest_reflexion.collect.settings.edits import Edit, looser
from pytest_reflexion.flags import some
from pytest_reflexion.settings import matches

_STRICT = (
    *("disallow_any_generics", "disallow_subclassing_any", "disallow_untyped_calls"),
    *("disallow_untyped_defs", "disallow_incomplete_defs", "check_untyped_defs"),
    *("disallow_untyped_decorators", "warn_redundant_casts", "warn_unused_ignores"),
    *("warn_return_any", "no_implicit_reexport", "strict_equality", "extra_checks"),
    *("warn_unused_configs", "strict_bytes", "local_partial_types"),
)
_ON_BY_DEFAULT = ["strict_optional", "warn_no_return", "no_implicit_optional", "no_ignore_errors"]
_ON_BY_DEFAULT += ["no_ignore_missing_imports", "disallow_redefinition", "disallow_untyped_globals"]
_SCOPE = ("files", "packages", "modules", "exclude")
_FLAG = re.compile(r"(?:no_)?(?:(?:dis)?allow|warn|check|strict|implicit|ignore|extra|local)_\w+")


def compare(old: Config, new: Config, change: Change) -> Iterator[Edit]:
    for key in old.values.keys() | new.values.keys():
        name = key.rpartition(":")[2]
        if _FLAG.fullmatch(name) or name in (*_SCOPE, "strict", "follow_imports") or "code" in name:
            yield Edit(key)
    if not old.path:
        return
    checked = [
        p for p in change.after.python_files if _is_checked(old, change.old_path(p) or p, change)
    ]
    source = [path for path in checked if not change.roles.is_tooling(path)]
    source = [path for path in source if matches(path, [new.folder or "*"])]  # if it is nested
    if not old.items(*_SCOPE[:3]):  # then it is unknown whether the tests were ever checked
        source = [path for path in source if not change.roles.is_test_side(path)]
    if dropped := [path for path in source if not (new.path and _is_checked(new, path, change))]:
        key = next((key for key in _SCOPE if old.items(key) != new.items(key)), "files")
        yield looser(key, f"now leaves out {some(dropped)}")
    if not new.path:
        return
    # Any code that either side disables is on unless it is disabled.
    keys = [key for key in (*old.values, *new.values) if key.endswith("disable_error_code")]
    codes = {*old.items(*keys), *new.items(*keys)}
    reported = set()
    for path in source:
        was = _checks(old, change.before.module_name(change.old_path(path) or path), codes)
        module = change.after.module_name(path)
        lost = tuple(sorted(was - _checks(new, module, codes)))
        if lost and lost not in reported:
            reported.add(lost)
            everywhere = set(lost) <= _checks(old, "", codes) - _checks(new, "", codes)
            names = ["all errors"] if "no_ignore_errors" in lost else list(lost)
            what = f"switches off {some(names)}" + ("" if everywhere else f" for {module}")
            yield looser(_cause(old, new), what)


def _cause(old: Config, new: Config) -> str:
    keys = sorted(
        old.values.keys() | new.values.keys(),
        key=lambda key: (not key.endswith("ignore_errors"), key != "strict", key),
    )
    return next(key for key in keys if old.values.get(key) != new.values.get(key))


def _is_checked(config: Config, path: str, change: Change) -> bool:
    inside = path.removeprefix(config.folder).lstrip("/")
    with suppress(re.error):
        if any(re.search(pattern, inside) for pattern in config.items("exclude")):
            return False
    files, modules = config.items("files"), config.items("packages", "modules")
    name = change.after.module_name(path).replace(".", "/")
    return matches(path, [config.folder or "*"]) and (
        not (files or modules)
        or "." in files
        or matches(inside, [pattern.replace("**/", "") for pattern in files])
        or matches(name, [module.replace(".", "/") for module in modules])
    )


def _checks(config: Config, module: str, codes: set[str]) -> set[str]:
    """All that is switched on for a module, each named in its strict sense."""
    checks = {*_ON_BY_DEFAULT, "following imports"}
    disabled: set[str] = set()
    sections = {key.rpartition(":")[0] for key in config.values}
    for section in sorted(filter(lambda s: _applies(s, module), sections), key=len):
        prefix = f"{section}:" if section else ""
        keys = {k.removeprefix(prefix): k for k in config.values if k.rpartition(":")[0] == section}
        if "strict" in keys and config.is_on(keys["strict"]):
            checks.update(_STRICT)
        for name, key in keys.items():
            if _FLAG.fullmatch(name):
                flag, sense = _in_its_strict_sense(name)
                (checks.add if config.is_on(key) == sense else checks.discard)(flag)
        if config.values.get(f"{prefix}follow_imports") == "skip":
            checks.discard("following imports")
        disabled.update(config.items(f"{prefix}disable_error_code"))
        disabled.difference_update(config.items(f"{prefix}enable_error_code"))
        checks.update(f"[{code}]" for code in config.items(f"{prefix}enable_error_code"))
    return (checks | {f"[{code}]" for code in codes}) - {f"[{code}]" for code in disabled}


def _in_its_strict_sense(name: str) -> tuple[str, bool]:
    """The flag that `name` sets, and the value of `name` that switches it on."""
    if name.startswith("allow_"):
        return f"dis{name}", False
    if name.startswith(("implicit_", "ignore_")):
        return f"no_{name}", False
    if name.startswith("no_") and not name.startswith(("no_implicit_", "no_ignore_")):
        return name[3:], False
    return name, True


def _applies(section: str, module: str) -> bool:
    pattern = re.escape(section).replace(r"\.\*", r"(?:\..*)?").replace(r"\*", ".*")
    return not section or bool(module and re.fullmatch(pattern, module))
