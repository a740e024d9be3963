import pytest

from pytest_reflexion.cli.parser.task import TASK_TYPES
from pytest_reflexion.task import confidence, kinds, lookalikes
from pytest_reflexion.task.references import Resolver
from tests.run.helpers import break_add, change_in

ANSWERS = {
    "--unique": "searched calc/",
    "--fits": "beside calc/core.py::offset",
    "--docs": "https://docs.python.org/3/library/functions.html#max",
    "--example": "tests/test_core.py::test_offset",
    "--root-cause": "calc/core.py:6 goes below zero",
}


def answers(*but):
    return [word for pair in ANSWERS.items() if pair[0] not in but for word in pair]


@pytest.mark.parametrize(
    ("left_out", "score", "tier", "status"),
    [
        ((), 100, "go", 0),
        (("--example",), 85, "options", 3),
        (("--example", "--root-cause"), 70, "options", 3),
        (("--docs", "--example"), 65, "stop", 4),
        (("--unique", "--fits"), 50, "stop", 4),
    ],
)
def test_the_weights_and_the_tiers(ask, left_out, score, tier, status):
    result = ask("begin", "Fix the negative offset", *answers(*left_out))
    assert (result["score"], result["tier"], result["status"]) == (score, tier, status)
    assert len(result["ask"]) == len(left_out)


def test_the_type_alone_decides_which_checks_apply(ask):
    assert ask("begin", "Fix a typo in the README")["points"] == []
    feature = ask("begin", "Add a limit", *answers("--example"))
    assert (feature["score"], len(feature["points"])) == (100 * 70 // 85, 4)
    assert set(TASK_TYPES) == set(confidence.APPLICABLE)


def test_an_open_question_stops_it_until_it_is_answered(ask):
    result = ask("begin", "Fix the offset", *answers(), "--question", "Raise, or clamp?")
    assert (result["score"], result["tier"], result["ask"]) == (
        100,
        "stop",
        ["Q1: Raise, or clamp?"],
    )
    assert ask("amend", "--answer", "q1", "Clamp")["status"] == 0


def test_the_lowest_of_several_assessors_decides(ask):
    ask("begin", "Fix the offset", "--by", "planner", *answers("--docs"))
    result = ask("begin", "Fix the offset", "--by", "coder", *answers())
    assert (result["score"], result["scores"]) == (80, {"planner": 80, "coder": 100})


def test_the_first_check_searches_the_repository(buggy, ask):
    buggy.write({"calc/tax.py": "def apply_discount(price):\n    return price\n"})
    (point, *_) = ask("begin", "Add discounts", "--unique", "not in calc/core.py")["points"]
    assert (point["earned"], "apply_discount (calc/tax.py:1)" in point["reason"]) == (0, True)
    assert ask("amend", "--unique", "apply_discount is for staff")["points"][0]["earned"] == 25
    assert lookalikes.search("Add a shopping list", change_in(buggy)) == []


@pytest.mark.parametrize(
    ("answer", "found", "missing"),
    [
        ("yes, I checked it and/or GitHub, e.g. v1.2.", 0, 0),
        ("see core.py, and `offset`.", 2, 0),
        ("calc.core.offset and add()", 2, 0),
        ("calc/core.pyのoffset()を参照", 2, 0),
        (r"calc\core.py:2", 1, 0),
        ("decimal.Decimal, max(), Node.js and pytest.fixture", 2, 0),
        ("calc/core.py:99, calc/core.py:1-99", 0, 2),
        ("calc/core.py::total", 0, 1),
        ("calc/paging.py and calc/nowhere", 0, 2),
        ("tests/test_core.py::test_zero or test_zero", 0, 2),
        ("decimal.Nothing, calc.core.nothing", 0, 2),
        ("commit 1234abc", 0, 1),
        ("../../etc/hosts.txt", 0, 1),
    ],
)
def test_what_is_named_must_exist(buggy, answer, found, missing):
    references = Resolver(change_in(buggy).after, "").resolve(answer)
    assert (len(references.found), len(references.missing)) == (found, missing), references


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Fix a typo", "typo"),
        ("Fix the crash in the docs build", "bugfix"),
        ("Totals are wrong for refunds", "bugfix"),
        ("Add error messages", "feature"),
        ("Update the README", "docs"),
        ("Add tests for tax", "test"),
        ("Extract the parser", "refactor"),
        ("Bump ruff", "chore"),
        ("Add a spelling suggestion endpoint", "feature"),
        ("Fix crash in changelog generator", "bugfix"),
        ("Document upload fails for PDF", "bugfix"),
    ],
)
def test_the_type_is_inferred(text, kind):
    assert kinds.type_of(text) == kind


def test_it_shows_what_the_memory_knows(buggy):
    break_add(buggy)
    buggy.gate()
    buggy.edit("calc/core.py", "a - b", "b + a")
    buggy.gate()
    assert "Remembered in calc/core.py" in buggy.cli("begin", "Speed up calc/core.py").output


@pytest.mark.parametrize(
    "args", [["--answer", "Q9", "x"], ["--require", " "], ["--check", "A1", "."]]
)
def test_a_bad_amendment_changes_nothing(buggy, args):
    assert "no task is open" in buggy.cli("amend").output
    buggy.cli("begin", "Fix it", "--assume", "pages start at 1")
    before = buggy.read(".reflexion/task.json")
    assert buggy.cli("amend", "--question", "Why?", *args).status == 1
    assert buggy.read(".reflexion/task.json") == before
