import pytest

from tests.run.helpers import break_add, change_in

ZERO = "def test_zero():\n    assert offset(0, 10) == 0\n"


def clamp(project):
    project.edit("calc/core.py", "(page - 1) * size", "max(page - 1, 0) * size")


def unmet(result):
    return [p["what"] for answer in result["answers"] for p in answer["points"] if not p["holds"]]


def test_a_requirement_takes_a_passing_test_that_runs_a_changed_line(buggy):
    buggy.cli("begin", "Add a floor", "--require", "page 0 starts at 0")
    clamp(buggy)
    assert "no test claims it" in buggy.gate().flag("requirement-unmet")["message"]
    buggy.cli("amend", "--test", "R1", "test_core.py::test_add", cwd="tests")
    assert "the task changed" in buggy.cli("verify").output
    assert "no changed line" in buggy.gate().flag("requirement-unmet")["message"]
    buggy.append("tests/test_core.py", f'import pytest\n@pytest.mark.requirement("R1")\n{ZERO}')
    buggy.gate("-n2").assert_complete()
    assert buggy.pytest("--strict-markers").status == 0


def test_constants_deletions_child_processes_and_named_files(buggy):
    source = "RATE = 1\ndef tax(n):\n    return n * RATE\n"
    source += "def cut(n):\n    n -= 1\n    return n\ndef show():\n    print('a')\n"
    tests = """
        import subprocess, sys
        from calc.tax import cut, tax
        def test_tax():
            assert tax(0) == 0
        def test_cut():
            assert cut(5) > 3
        def test_show():
            code = "from calc.tax import show; show()"
            assert subprocess.check_output([sys.executable, "-c", code])
    """
    buggy.begin({"calc/tax.py": source, "tests/test_tax.py": tests})
    claims = [("--test", name) for name in ("test_tax", "test_cut", "test_show")]
    claims += [("--changed", "README.md"), ("--changed", "calc/tax.py"), ("--test", "test_add")]
    args = [w for n, (o, v) in enumerate(claims, 1) for w in ("--require", v, o, f"R{n}", v)]
    buggy.cli("begin", "Add tax", *args)
    edited = (
        source.replace("= 1\ndef", "= 2\ndef").replace("    n -= 1\n", "").replace("'a'", "'b'")
    )
    buggy.write({"calc/tax.py": edited, "README.md": "# tax\n"})
    proofs = buggy.gate().bundle["task"]["proofs"]["requirements"]
    assert [proof["holds"] for proof in proofs.values()] == [True] * 4 + [False] * 2, proofs


def test_an_assumption_takes_a_stated_check(buggy):
    buggy.cli("begin", "Fix a typo", "--assume", "nobody links to it")
    buggy.gate().assert_blocked("assumption-unchecked")
    buggy.cli("amend", "--check", "A1", "searched README.md")
    buggy.gate().assert_complete()


def test_an_earlier_tasks_markers_claim_nothing(buggy, ask):
    buggy.append("tests/test_core.py", f'import pytest\n@pytest.mark.requirement("R7")\n{ZERO}')
    buggy.commit()
    assert ask("begin", "Add more", "--require", "x")["task"]["requirements"][0]["id"] == "R8"


def test_neither_a_push_nor_a_new_task_launders_but_a_merge_ends_the_pin(buggy, tmp_path):
    buggy.git("checkout", "-q", "main")
    start = buggy.git("rev-parse", "HEAD")
    buggy.git("clone", "-q", "--bare", ".", tmp_path / "origin")
    buggy.git("remote", "add", "origin", tmp_path / "origin")
    buggy.git("push", "-qu", "origin", "main")
    buggy.cli("begin", "Fix add")
    break_add(buggy)
    buggy.edit("tests/test_core.py", "== 5", "== -1")
    pushed = buggy.commit()
    buggy.git("push", "-q")
    buggy.gate("--reflexion-base=HEAD").assert_complete()
    assert "replaced the unfinished task: Fix add" in buggy.cli("begin", "Add more").output
    assert change_in(buggy).base.commit == start
    buggy.git("checkout", "-q", "work")
    buggy.commit()
    buggy.git("merge", "-q", "--no-edit", "main")
    assert change_in(buggy).base.commit == pushed


def test_a_rebase_onto_what_was_pushed_from_another_branch_ends_the_pin(buggy, tmp_path):
    buggy.git("clone", "-q", "--bare", ".", tmp_path / "origin")
    buggy.git("remote", "add", "origin", tmp_path / "origin")
    buggy.git("push", "-qu", "origin", "main")
    buggy.cli("begin", "Add notes")
    for branch in ("work", "main"):
        buggy.git("checkout", "-q", branch)
        buggy.write({f"{branch}.md": branch})
        hotfix = buggy.commit()
    buggy.git("push", "-q")
    buggy.git("rebase", "-q", "origin/main", "work")
    assert change_in(buggy).base.commit == hotfix


def test_simple_takes_an_edit_and_closes_only_when_complete(buggy, ask):
    buggy.cli("begin", "Fix a typo in the README")
    result = ask("done")
    assert (result["status"], unmet(result)) == (1, ["Something was edited"])
    buggy.write({"README.md": "# Calc\n"})
    assert ask("done")["status"] == buggy.cli("verify").status == 0
    assert "no task is open" in buggy.cli("done").output
    buggy.cli("begin", "Fix another typo")
    assert unmet(ask("done")) == ["Something was edited"]


def test_a_medium_bug_fix_takes_a_cause_and_a_test_that_fails_on_the_base(buggy, ask):
    buggy.cli("begin", "Fix the negative offset")
    clamp(buggy)
    assert unmet(ask("done")) == [
        "The root cause is noted",
        "Tests were added",
        "A new test shows the bug",
    ]
    buggy.cli("amend", "--root-cause", "offset() has no floor")
    buggy.append("tests/test_core.py", "def test_one():\n    assert offset(1, 10) == 0\n")
    assert "passed on the base's source too" in ask("done")["report"]
    buggy.append("tests/test_core.py", ZERO)
    result = ask("done")
    assert result["complete"]
    assert "test_zero fails on" in result["report"]


def test_complex_takes_requirements_coverage_integration_and_docs(buggy, ask):
    buggy.cli("begin", "Add a floor", "--complexity", "complex", "--question", "Which?")
    clamp(buggy)
    buggy.append("calc/core.py", "def last(total):\n    return total - 1\n")
    buggy.append("tests/test_core.py", ZERO)
    assert unmet(ask("done")) == [
        "A complex task lists them",
        "Q1 Which?",
        "The change is covered",
        "An integration test runs it",
        "Docs were updated",
    ]
    buggy.cli(
        "amend", "--require", "a floor", "--test", "R1", "test_zero", "--drop", "Q1", "<moot>"
    )
    test = "from calc.core import last\ndef test_last():\n    assert last(3) == 2\n"
    buggy.write({"tests/integration/test_last.py": test, "README.md": "# Pages\n"})
    result = ask("done")
    assert unmet(result) == []
    assert "- `Q1 (Which?) was dropped: <moot>`" in result["report"]


@pytest.mark.parametrize("text", ["{", '{"text": 1}'])
def test_a_damaged_task_is_no_way_past_it(buggy, text):
    buggy.write({".reflexion/task.json": text})
    run = buggy.gate()
    assert (run.status, "task.json is damaged" in run.output) == (4, True)


def test_a_name_that_is_merely_new_shows_no_bug_and_hides_none(buggy, ask):
    buggy.cli("begin", "Fix the negative offset", "--root-cause", "no floor")
    buggy.append("calc/core.py", "FLOOR = 0\n")
    test = "from calc.core import FLOOR, offset\ndef test_floor():\n    assert FLOOR == 0\n"
    buggy.write({"tests/test_floor.py": test})
    assert unmet(ask("done")) == ["A new test shows the bug"]
    clamp(buggy)
    buggy.append("tests/test_floor.py", ZERO)
    assert unmet(ask("done")) == []

    buggy.cli(
        "begin", "Fix it again", "--root-cause", "x", "--require", "y", "--test", "y", "test_zero"
    )
    buggy.append("calc/core.py", "# a comment\n")
    buggy.cli("amend", "--changed", "y", "calc/core.py")
    assert unmet(ask("done")) == [
        "R1 y",
        "The gate's verdict",
        "Tests were added",
        "A new test shows the bug",
    ]


def test_a_task_that_was_abandoned_is_not_forgotten(buggy, ask):
    buggy.cli("begin", "Add a floor", "--require", "never negative")
    buggy.cli("done", "--abandon")
    buggy.gate().assert_complete()
    task = ask("begin", "Add a floor", "--require", "something easier")["task"]
    assert task["requirements"][0]["id"] == "R2"
    assert "never negative" in task["concessions"][0]
