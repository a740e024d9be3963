"""What changed outside the tree: variables, packages and ignored files."""

import re
from collections.abc import Iterator, Mapping

from pytest_reflexion.memory.reach import Reach
from pytest_reflexion.memory.records import Action, Difference
from pytest_reflexion.memory.snapshots import Snapshot
from pytest_reflexion.observation import Failure

_MOST_PACKAGES = 5  # one, and what it brought along


def changes(then: Snapshot, now: Snapshot) -> Iterator[Action]:
    for name, change in _differences(then.variables, now.variables):
        yield Action("variable", name, change)
    for name, change in _differences(then.packages, now.packages):
        yield Action("package", name, change, now.packages.get(name, ""))
    for name, change in _differences(then.ignored, now.ignored):
        yield Action("file", name, change)


def is_used(action: Action, reach: Reach, failure: Failure) -> bool:
    if action.kind == "variable":
        return action.name in reach.traced.variables or action.name in reach.words
    if action.kind == "file":
        return reach.has_data(action.name) or action.name in reach.files
    missing = failure.facts.get("module", "").partition(".")[0]
    return bool(_modules_of(action.name) & {*reach.traced.packages, *reach.words, missing})


def are_one_step(actions: list[Action]) -> bool:
    only_packages = all(action.kind == "package" for action in actions)
    return len(actions) <= (_MOST_PACKAGES if only_packages else 1)


def _differences(
    old: Mapping[str, str], new: Mapping[str, str]
) -> Iterator[tuple[str, Difference]]:
    for name in sorted(old.keys() | new.keys()):
        if name not in old:
            yield name, "added"
        elif name not in new:
            yield name, "removed"
        elif old[name] != new[name]:
            yield name, "changed"


def _modules_of(package: str) -> set[str]:
    from importlib import metadata  # slow to import, and seldom needed

    try:
        files = metadata.files(package) or []
    except metadata.PackageNotFoundError:
        files = []
    tops = {re.split(r"[/.]", file.as_posix())[0] for file in files}
    return (tops | {package.replace("-", "_")}) - {""}
