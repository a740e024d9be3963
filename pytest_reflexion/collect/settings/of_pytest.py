"""Which edits to pytest's settings loosen them."""

import re
from collections.abc import Iterator

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import Config, SettingChange
from pytest_reflexion.collect.settings.edits import Edit, added, looser, unknown
from pytest_reflexion.flags import some
from pytest_reflexion.settings import matches


def compare(old: Config, new: Config, change: Change) -> Iterator[Edit]:
    yield from (Edit(key) for key in ("addopts", "filterwarnings"))
    was, now = (_options(config) for config in (old, new))
    for option in added(was, now):
        if option.startswith("--ignore"):
            hidden = [
                path for path in change.after.python_files if matches(path, option.split()[1:])
            ]
            if any(map(change.roles.looks_like_test_module, hidden)):
                yield looser("addopts", f"gains {option}")
        elif option.startswith(("-k", "-m", "--deselect", "--reruns", "--lf", "--no-cov")):
            yield looser("addopts", f"gains {option}")
    for option in added(now, was):
        promoted = new.is_on("strict") or new.is_on(option.lstrip("-").replace("-", "_"))
        if option.startswith(("--strict", "--doctest-")) and not promoted:
            yield looser("addopts", f"loses {option}")
    floors = [_last_number(options, "--cov-fail-under") for options in (was, now)]
    moved = change.configs("coverage")[1].number("report.fail_under")
    if max(floors[1], moved * (not floors[1])) < floors[0]:
        yield looser("addopts", f"lowers --cov-fail-under from {floors[0]:g} to {floors[1]:g}")
    before, after = (
        [*config.items("filterwarnings"), *(o[3:] for o in options if o.startswith("-W "))]
        for config, options in ((old, was), (new, now))
    )
    errors = [entry for entry in before if entry.startswith("error")]
    if "error" not in after and (lost := added(after, errors)):
        yield looser("filterwarnings", f"loses {some(lost)}")
    elif muted := [entry for entry in added(before, after) if not entry.startswith("error")]:
        yield (looser if errors else unknown)("filterwarnings", f"gains {some(muted)}")
    for names in (("xfail_strict", "strict_xfail"), ("strict_markers",), ("strict_config",)):
        on = [
            any(c.is_on(name) for name in (*names, "strict"))
            or f"--{names[0].replace('_', '-')}" in o
            for c, o in ((old, was), (new, now))
        ]
        yield from map(Edit, (*names, "strict"))
        if on == [True, False] and any(old.is_on(name) for name in (*names, "strict")):
            yield looser(names[0], "was switched off")


def _options(config: Config) -> list[str]:
    """`addopts`, each option joined to its value by a space."""
    options: list[str] = []
    for arg in config.items("addopts"):
        if arg.startswith("--"):
            options.append(arg.replace("=", " ", 1))
        elif arg[:2] in ("-W", "-k", "-m") and len(arg) > 2:
            options.append(f"{arg[:2]} {arg[2:]}")
        elif arg.startswith("-") or not options:
            options.append(arg)
        else:
            options[-1] += f" {arg}"
    return options


def _last_number(options: list[str], name: str) -> float:
    values = re.findall(rf"{name} (\d+\.?\d*)", " ".join(options))
    return float(values[-1]) if values else 0


def overruled(change: Change, args: list[str]) -> list[SettingChange]:
    """Warnings that the project makes errors can be let through from the command line, too."""
    config = change.configs("pytest")[1]
    strict = any(entry.startswith("error") for entry in config.items("filterwarnings"))
    typed = _options(Config("pytest", None, {"addopts": args}))
    muting = re.compile(r"(-W|--pythonwarnings) (?!error)|-p ?no:warnings|.* filterwarnings=")
    found = [option for option in typed if strict and muting.match(option)]
    what = f"is overruled by {some(found)} on the command line"
    return [SettingChange("pytest", "filterwarnings", config.path or "", None, what, True)] * bool(
        found
    )
