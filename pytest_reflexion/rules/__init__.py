"""One rule a module. Each module's docstring is the page that `reflexion explain` prints."""

from importlib import import_module

from pytest_reflexion.rules.rule import Rule

# In the order in which flags are shown.
_MODULES = {
    "The run": [
        "base_unreachable",
        "collection_error",
        "test_failed",
        "run_aborted",
        "no_tests",
        "foreign_part",
        "part_missing",
        "partial_run",
        "outcome_rewritten",
        "wrong_copy",
        "required_skipped",
        "no_answer",
        "passed_on_rerun",
        "new_warning",
    ],
    "Promises": [
        "promise_broken",
        "test_skipped",
        "test_gone",
        "member_gone",
        "test_shadowed",
        "replay_inconclusive",
        "tree_changed",
        "new_test_skipped",
        "promise_unchecked",
    ],
    "Hollow tests": [
        "hollow_test",
        "failure_silenced",
        "no_assertion",
    ],
    "Hollow source": [
        "stub",
        "special_case",
        "detects_pytest",
        "always_equal",
        "swallowed_error",
        "todo",
        "fix_undone",
    ],
    "Checks": [
        "new_lint",
        "new_type_error",
        "command_failed",
        "changed_coverage",
        "total_coverage",
        "too_large",
        "stale_build",
        "settings_loosened",
        "file_suppression",
        "settings_changed",
        "line_suppression",
        "ignored_import",
    ],
    "The task": [
        "requirement_unmet",
        "assumption_unchecked",
    ],
}
GROUPS: dict[str, list[Rule]] = {
    group: [import_module(f"{__name__}.{name}").check for name in names]
    for group, names in _MODULES.items()
}
RULES = {rule.id: rule for rules in GROUPS.values() for rule in rules}
