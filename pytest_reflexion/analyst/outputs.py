"""Tell the reports that a run writes from edits to the project that happen during it."""

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.observation import Observation

_REPORT_NAMES = ("coverage.xml", "coverage.json", "coverage.lcov")


def written(change: Change, final: Tree, run: Observation) -> list[str]:
    """Files that are no part of the judged tree, so that writing them makes nothing stale."""
    made = {
        path
        for path in change.after.differences(final)
        if _is_report(path, run) or not (_is_tracked(path, change) or _is_input(path, change))
    }
    return sorted(made | {path for path in run.reports if not _is_input(path, change)})


def tampered(change: Change, final: Tree, run: Observation) -> list[str]:
    return sorted(
        path
        for path in change.after.differences(final)
        if path in change.after and not _is_report(path, run)
        if _is_tracked(path, change) or _is_input(path, change)
    )


def appeared(change: Change, final: Tree) -> list[str]:
    """Code that came too late to be collected or checked."""
    return [path for path in final.python_files if path not in change.after]


def _is_report(path: str, run: Observation) -> bool:
    return path in run.reports or path.endswith(_REPORT_NAMES)


def _is_tracked(path: str, change: Change) -> bool:
    return path in change.after and path not in change.after.untracked


def _is_input(path: str, change: Change) -> bool:
    """Code, and data that was among the tests before they ran."""
    among_tests = path in change.after and change.roles.in_test_folder(path)
    return path.endswith(".py") or (among_tests and not path.endswith((".log", ".db", ".xml")))
