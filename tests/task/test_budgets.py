import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_reflexion.report import compact, tokens
from tests.agents.calls import Agent

MANY = "".join(
    f"def test_{n}():\n    assert len('{'x' * n}') == -1, 'cause {n}'\n" for n in range(40)
)
MANY += "import pytest\n@pytest.mark.parametrize('n', range(9))\ndef test_wide(n):\n    {}[0]\n"


def bundle(messages):
    failure = {"path": "t.py", "line": 1, "id": None, "hints": []}
    failures = [
        failure | {"nodeid": f"t.py::{text}", "origin": f"t.py:{n}", "message": text}
        for n, text in enumerate(messages)
    ]
    flags = [{"rule": "test-failed", "severity": "block", "waived": False}] * len(failures)
    tests = {"counts": {"failed": len(failures)}}
    return {"verdict": "blocked", "flags": flags, "failures": failures, "tests": tests}


@settings(derandomize=True, database=None, max_examples=60, deadline=None)
@given(st.lists(st.text(max_size=300), min_size=1, max_size=30), st.sampled_from([100, 200, 1000]))
def test_it_fits_and_accounts_for_every_cause(messages, budget):
    text = compact.render(bundle(messages), budget, opening=messages[:2], closing="Fix this.")
    assert tokens.estimate(text) <= budget
    assert re.match(rf"reflexion: BLOCKED, {len(messages)} flags?; ", text)
    left_out = re.search(r"(?m)^(\d+) more causes? left out\. In full: reflexion report\nFix", text)
    assert len(re.findall(r"(?m)^t\.py:", text)) + int(left_out[1] if left_out else 0) == len(
        messages
    )


@pytest.mark.parametrize("args", [["--reflexion"], ["-n2", "-v"], ["-k", "test_"]], ids=" ".join)
def test_the_option_takes_the_place_of_tracebacks(buggy, args):
    buggy.write({"tests/test_many.py": MANY})
    buggy.cli("begin", "Fix a typo")
    run = buggy.pytest("--reflexion-compact", "-pno:asyncio", *args)
    assert run.status == 1
    assert tokens.estimate(run.output) <= 200, run.output
    assert "test_wide[0] +8: KeyError: 0" in run.output.partition("reflexion: ")[2].split("\n")[1]
    assert "more causes left out" in run.output


def test_the_hook_keeps_to_the_budget_that_is_set(buggy):
    buggy.append("pyproject.toml", "budgets = { simple = 150 }")
    buggy.write({"tests/test_many.py": MANY})
    buggy.cli("begin", "Fix a typo")
    reason = Agent("claude", buggy).stop("Done, and all tests pass. It probably works.").reason
    assert reason.startswith("reflexion: BLOCKED, 41 flags")
    (line,) = buggy.cli("stats", "--export", "-").output.splitlines()
    assert json.loads(line)["tokens_used"] == tokens.estimate(reason) <= 150
    assert json.loads(line)["hallucination_detected"] is True
    assert buggy.cli("report").output.count("**test-failed**") == 41


def test_what_to_ask_is_the_last_thing_to_be_cut(buggy):
    questions = [word for n in range(3) for word in ("--question", f"Is it so in case {n}?")]
    output = buggy.cli("begin", "Fix it", "--complexity=simple", *questions).output
    assert tokens.estimate(output) <= 200
    assert output.count("Is it so") == 3


def test_a_warning_from_the_memory_is_given_once_and_within_the_budget(buggy):
    for old, new in (("a + b", "a - b"), ("a - b", "b + a")):
        buggy.edit("calc/core.py", old, new)
        buggy.gate()
    buggy.begin().edit("calc/core.py", "b + a", "a - b")
    assert buggy.gate("--reflexion-compact").output.count("undoes the fix") == 1
