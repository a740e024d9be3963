"""Histories whose true values are known."""

import json
from datetime import datetime

import pytest

from pytest_reflexion import history
from pytest_reflexion.history import Abandoned, Assessed, Claimed, Handed, Run, SelfChecked, Waived
from pytest_reflexion.state import State
from pytest_reflexion.task import experiment, ledger, metrics
from tests.run.helpers import break_add

MONDAY, WEEK = datetime(2026, 12, 28, 12).timestamp(), 7 * 86400


def begun(task, time, type="bugfix", score=95, tier="go", workflow=None):
    about = {"type": type, "score": score, "tier": tier, "workflow": workflow}
    return Assessed(task=task, time=time, complexity="medium", budget=1000, **about)


def closed(task, time, complete=True, tree="z"):
    return SelfChecked(task=task, time=time, tree=tree, complete=complete, evidence=True)


HISTORY = [
    begun("a", MONDAY, score=40, tier="stop"),
    begun("a", MONDAY + 5),
    Run(task="a", time=MONDAY + 6, verdict="complete", edited=False),
    Run(task="a", time=MONDAY + 10, verdict="blocked", causes=["x", "y"]),
    Run(task="a", time=MONDAY + 15, verdict=None, causes=["x"]),
    Run(task="a", time=MONDAY + 20, verdict="blocked", causes=["y"]),
    Run(task="a", time=MONDAY + 30, verdict="blocked", tree="t", shortcut=True),
    Claimed(task="a", time=MONDAY + 31, tree="t", red_flags=1, refused=True),
    Handed(task="a", time=MONDAY + 31, tokens=250, uncut=250),
    closed("a", MONDAY + 32, complete=False, tree="t"),
    Waived(task="a", time=MONDAY + 40, flags=2, complete=True),
    closed("a", MONDAY + 50),
    begun("b", MONDAY + WEEK, "feature", 75, "options"),
    Run(task="b", time=MONDAY + WEEK + 5, verdict="blocked", causes=["x"], offered=2),
    Run(task="b", time=MONDAY + WEEK + 6, verdict="blocked", causes=["x"], did_not_work=1),
    Abandoned(task="b", time=MONDAY + WEEK + 9),
    Run(time=MONDAY + WEEK + 100, verdict="blocked", causes=["x", "w"]),
    Run(time=MONDAY + WEEK + 160, verdict="complete", worked=1),
    Run(time=MONDAY + WEEK + 170, verdict="complete"),
    begun("c", MONDAY + WEEK + 200),
]


def test_the_figures_by_week_type_and_tier():
    stats = metrics.summarise(ledger.sort(HISTORY))
    assert stats["total"] == {
        **{"tasks": 3, "ended": 2, "succeeded": 1, "success_rate": 0.5},
        **{"runs": 10, "runs_to_green": 3, "seconds_to_green": 50},  # of 4 and 2; of 40 and 60
        **{"false_completions_stopped": 1, "waivers": 2, "share_of_budget": 0.25},
        **{"errors": 4, "recurred": 1, "recurrence_rate": 0.25},
        **{"hints_offered": 2, "hints_followed": 2, "hints_worked": 1},
    }
    weeks = {week: (f["success_rate"], f["recurred"]) for week, f in stats["by_week"].items()}
    assert weeks == {"2026-W53": (1, 0), "2027-W01": (0, 1)}
    rates = {
        key: {name: f["success_rate"] for name, f in stats[key].items()}
        for key in ("by_type", "tiers")
    }
    assert rates["by_type"] == {"bugfix": 1, "feature": 0, "no task": None}
    assert rates["tiers"] == {"go": 1, "options": 0, "stop": None}
    assert stats["budgets"]["medium"]["proposed"] is None


def test_the_export_has_null_for_what_was_not_observed(buggy):
    state = State(buggy.root)
    state.prepare()
    for event in HISTORY:
        history.add(state, event)
        with (state.folder / history.FILE_NAME).open("a") as file:
            file.write('\n{"kind":"run","verdict":7}\n{"kind":"ru')
    buggy.write({"workflow_metrics.jsonl": '{"timestamp": "theirs"}\n'})
    for _ in range(2):
        buggy.cli("stats", "--export", ".")
    theirs, a, b, c = map(json.loads, buggy.read("workflow_metrics.jsonl").splitlines())
    assert datetime.fromisoformat(a.pop("timestamp")).timestamp() == MONDAY
    assert a == {
        **{"task_type": "bugfix", "complexity": "medium", "workflow_id": None},
        **{"confidence_initial": 40, "confidence_final": 95, "self_check_triggered": True},
        **{"evidence_provided": True, "hallucination_detected": True, "tokens_used": 250},
        **{"tokens_budget": 1000, "success": True, "time_ms": 50_000},
    }
    assert (theirs, b["success"], b["time_ms"]) == ({"timestamp": "theirs"}, False, 9000)
    unknown = ["workflow_id", "evidence_provided", "hallucination_detected", "tokens_used"]
    assert [key for key in c if c[key] is None] == [*unknown, "success", "time_ms"]
    assert "2026-W53  1/1 100%   4, 40 s" in buggy.cli("stats").output
    buggy.gate()
    assert "Success by confidence" in buggy.cli("report", "--format", "html").output


def test_a_budget_is_proposed_from_the_uncut_sizes():
    sizes = [
        Handed(task="a", time=MONDAY, tokens=min(n, 1000), uncut=n) for n in range(130, 1301, 130)
    ]
    budget = metrics.summarise(ledger.sort([begun("a", MONDAY), *sizes]))["budgets"]["medium"]
    assert (budget["cut"], budget["largest"], budget["proposed"]) == (3, 1000, 1200)


def arm(label, successes, failures, seconds=100):
    for n in range(successes + failures):
        task, end = f"{label}{n}", MONDAY + seconds + n
        yield begun(task, MONDAY, workflow=label)
        yield closed(task, end) if n < successes else Abandoned(task=task, time=end)


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        ((18, 2), (8, 12), "a"),
        ((8, 12), (18, 2), "b"),
        ((4, 0), (0, 4), None),
        ((7, 3), (6, 4), None),
        ((10, 0, 300), (10, 0, 100), "b"),
        ((10, 0, 300), (8, 2, 100), None),
    ],
)
def test_a_winner_is_recommended_only_on_enough_data(first, second, winner):
    result = metrics.summarise(ledger.sort([*arm("a", *first), *arm("b", *second)]))["comparison"]
    assert result["winner"] == winner
    assert ("too little data" in result["recommendation"]) == (winner is None)


def test_the_intervals_are_the_published_ones():
    """Newcombe's worked examples of 1998, and Student's t for 4 and 8 degrees."""
    assert experiment.wilson(81, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)
    difference = experiment.newcombe(experiment.wilson(56, 70), experiment.wilson(48, 80))
    assert difference[1:] == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert experiment.mean([1, 2, 3, 4, 5]).high == pytest.approx(3 + 2.776 * 0.5**0.5, abs=0.01)
    assert experiment.welch([4, 5, 6, 7, 8], [1, 2, 3, 4, 5]).low == pytest.approx(
        3 - 2.306, abs=0.01
    )


def test_real_runs_leave_the_right_history(buggy, ask):
    break_add(buggy)
    buggy.gate()
    for old, new in (("a - b", "b + a"), ("b + a", "a - b")):
        buggy.edit("calc/core.py", old, new)
        run = buggy.gate()
    buggy.cli("apply", run.hints("known-fix")[0].split("apply ")[1].split()[0])
    buggy.append("calc/core.py", "def later():\n    raise NotImplementedError\n")
    buggy.gate()
    buggy.cli("waive", "--all", "--reason", "Next week")
    total = ask("stats")["total"]
    keys = (
        "errors",
        "recurred",
        "hints_offered",
        "hints_worked",
        "false_completions_stopped",
        "waivers",
    )
    assert [total[key] for key in keys] == [2, 1, 1, 1, 1, 1]
    assert (total["runs"], total["runs_to_green"], total["success_rate"]) == (4, 2, None)
