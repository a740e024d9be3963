"""Diagnoses, and the third strike."""

import re

import pytest

from tests.memory.bench import ADD, BAD, CORE, GOOD, OFFSET, failure


def report(bench):
    (file,) = bench.root.glob(".reflexion/escalations/*.md")
    return dict(re.findall(r"(?ms)^## (.+?)\n\n(.+?)\n(?=\n## |\Z)", file.read_text("utf-8")))


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ({"variable": "DB_HOST"}, "Check: printenv DB_HOST"),
        ({"module": "yaml"}, "its package is not installed"),
        ({"module": "calc.gone"}, "or that module moved"),
        ({"fixture": "db"}, "Check: pytest --fixtures tests/test_core.py"),
        ({"program": "my tool"}, "Check: command -v 'my tool'"),
        ({"file": "data/absent.csv"}, "Check: ls data"),
        ({"file": "core.py"}, "There is calc/core.py"),
        ({"refused": ""}, "nothing listens"),
        ({"timeout": ""}, "did not answer in time"),
        ({"rate-limit": ""}, "Retry-After"),
    ],
)
def test_a_known_pattern_names_one_check(bench, facts, said):
    hint = bench.run(failure(**facts)).hint("diagnosis")
    assert said in hint
    assert hint.count("Check: ") == 1


def test_edits_that_undo_each_other_are_a_loop(bench):
    bench.break_offset()
    bench.project.edit(CORE, BAD, "size * page")
    assert "diagnosis" not in bench.run(OFFSET).kinds
    bench.project.edit(CORE, "size * page", BAD)
    assert bench.run(OFFSET).hint("diagnosis").startswith("A loop")
    assert "A loop" in report(bench)["Likely cause"]


def test_curing_one_test_by_breaking_the_other_is_a_loop(bench):
    good = bench.project.read(CORE)
    forms = [(good.replace(GOOD, BAD), OFFSET), (good.replace("a + b", "a - b"), ADD)]
    seen = []
    for text, failing in forms * 2:
        bench.project.write({CORE: text})
        seen.append({"diagnosis", "escalation"} & set(bench.run(failing).kinds))
    assert seen == [set(), set(), {"diagnosis"}, {"diagnosis", "escalation"}]


def test_a_bug_that_returns_after_a_green_run_is_no_loop(bench):
    bench.learn()
    assert bench.break_offset().kinds == ["known-fix"]


@pytest.mark.parametrize("red_before", [False, True])
def test_another_branch_is_drift_and_is_said_once(bench, red_before):
    bench.break_offset() if red_before else bench.run()
    bench.project.git("checkout", "-qb", "spike")
    bench.project.write({"notes.txt": "1"})
    assert "on spike, and the last was on work" in bench.run(OFFSET).hint("diagnosis")
    assert "diagnosis" not in bench.run(OFFSET).kinds


def test_another_directory_is_drift_and_no_flake(bench):
    bench.run()
    told = bench.run(OFFSET, folder="tests")
    assert "started in tests, and the last in ." in told.hint("diagnosis")
    assert told.kinds == ["diagnosis"]
    bench.run()
    assert "flaky" not in bench.run(OFFSET, folder="tests").kinds


def test_the_third_strike_writes_a_report_for_whoever_takes_over(bench):
    bench.run()
    bench.break_offset()
    bench.project.edit(CORE, BAD, "size * page")
    assert "escalation" not in bench.run(OFFSET).kinds
    hint = bench.run(OFFSET).hint("escalation")
    assert hint.startswith("Stop: 3 red runs in a row")
    assert (bench.root / hint.split()[-1]).is_file()
    wanted = {
        "Task": "On work, against main: calc/core.py",
        "Failure": "assert 30 == 20",
        "Last green state": f"on work at {bench.project.git('rev-parse', 'HEAD')[:7]}",
        "What was tried": "+ return size * page",
        "Likely cause": f"- return {GOOD}\n  + return {BAD}",
        "One direct check": "pytest tests/test_core.py::test_offset --showlocals",
        "Smallest safe next step": "Take back the edits that had no effect",
        "Time spent": "3 red runs in a row",
        "Result": "blocked",
        "Prevention": "reflexion note",
    }
    sections = report(bench)
    assert list(sections) == list(wanted)
    for title, text in wanted.items():
        assert text in sections[title]
    bench.project.edit(CORE, "size * page", GOOD)
    bench.run()
    assert report(bench) == sections | {"Result": "success"}


def test_the_result_is_partial_when_the_test_got_further_first(bench):
    bench.run(failure(kind="TypeError"))
    kinds = [bench.run(OFFSET).kinds for _ in range(3)]
    assert kinds == [[], [], ["escalation"]]
    assert report(bench)["Result"] == "partial"


def test_a_report_that_cannot_be_written_does_not_cost_the_hint(bench):
    bench.project.write({".reflexion/escalations": "a file in the way"})
    *_, told = [bench.run(OFFSET) for _ in range(3)]
    assert "could not be written" in told.hint("escalation")
