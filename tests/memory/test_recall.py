"""Which hint a failure gets, and which it does not."""

import pytest

from tests.memory.bench import ADD, BAD, CORE, GOOD, OFFSET, Bench, failure
from tests.project import CALC, Project

CRASH = failure(message="ValueError: the page is out of range", kind="ValueError")
SIMILAR = failure("add", CRASH.message, "ValueError")


def learn_crash(bench):
    bench.project.edit(CORE, GOOD, BAD)
    bench.run(CRASH)
    bench.project.edit(CORE, BAD, GOOD)
    return bench.run().notes[0].split()[-1]


@pytest.mark.parametrize(
    ("line", "command"),
    [
        pytest.param(BAD, "apply", id="undone"),
        pytest.param("(page - 2) * size", "memory show", id="edited where the fix was"),
        pytest.param("(page - 1) * size + 10", None, id="edited beside the fix"),
    ],
)
def test_a_fixed_line_that_is_edited_again(bench, line, command):
    name = bench.learn()
    bench.project.edit(CORE, GOOD, line)
    told = bench.run(OFFSET)
    if command:
        assert f"reflexion {command} {name}\n" in told.hint("known-fix")
    else:
        assert told.kinds == []


def test_a_variable_is_a_fix_and_loses_rank_when_it_fails(bench, monkeypatch):
    bench.run(OFFSET)
    monkeypatch.setenv("PAGE_ORIGIN", "1")
    monkeypatch.setenv("UNREAD", "1")
    bench.run(variables=["PAGE_ORIGIN"])
    monkeypatch.delenv("PAGE_ORIGIN")
    hint = bench.run(OFFSET).hint("known-fix")
    assert hint.split("\n")[1:] == ["set the environment variable PAGE_ORIGIN"]
    monkeypatch.setenv("PAGE_ORIGIN", "2")
    bench.run(OFFSET)
    assert "worked 1 time, failed 1 time" in bench.cli("memory", "show", "test_offset").out


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("pages.txt", b"first = 1\n", ["pages.txt", "  - first = 0", "  + first = 1"]),
        ("pages.txt", b"\0binary", ["edit the file pages.txt"]),
        ("pages.txt", b"1\n" * 300_000, ["edit the file pages.txt"]),
        (".env", b"first = 1\n", ["edit the file .env"]),
    ],
    ids=["text", "binary", "huge", "private"],
)
def test_a_data_file_is_a_fix(bench, name, content, shown):
    bench.project.write({name: b"first = 0\n"})
    bench.run(OFFSET)
    bench.project.write({name: content})
    bench.run(files=[name])
    bench.project.write({name: b"first = 0\n"})
    assert bench.run(OFFSET).hint("known-fix").split("\n")[1:] == shown


def test_a_setting_that_changed_beside_the_fix_is_no_part_of_it(bench):
    bench.break_offset()
    bench.project.edit(CORE, BAD, GOOD)
    bench.project.edit("pyproject.toml", "pythonpath", 'markers = ["slow"]\npythonpath')
    bench.run()
    assert "markers" not in bench.cli("memory", "show", "test_offset").out


def test_a_fix_that_is_followed_and_fails_loses_rank(bench):
    older, other = bench.learn(), "size * page - size"
    bench.break_offset()
    bench.project.edit(CORE, BAD, other)
    newer = bench.run().notes[0].split()[-1]
    bench.project.edit(CORE, other, BAD)
    assert newer in bench.run(OFFSET).hint("known-fix")
    bench.cli("apply", newer)
    bench.run(OFFSET)
    bench.run(OFFSET)
    bench.project.edit(CORE, other, BAD)
    assert older in bench.run(OFFSET).hint("known-fix")
    assert "worked 1 time, failed 1 time" in bench.cli("memory", "show", newer).out


def test_an_unused_fix_is_retired_from_loose_matching_only(bench, let_days_pass):
    name = learn_crash(bench)
    for days in (89, 89):  # each use begins the count again
        let_days_pass(days)
        assert GOOD in bench.run(SIMILAR).hint("related")
    let_days_pass(91)
    assert "related" not in bench.run(SIMILAR).kinds
    assert bench.fixes() == [name]
    bench.project.edit(CORE, GOOD, BAD)
    assert name in bench.run(CRASH).hint("known-fix")


def test_a_failed_attempt_is_named_when_it_is_made_again(bench):
    guess = "size * page"
    bench.break_offset()
    bench.project.edit(CORE, BAD, guess)
    assert f"+ return {guess}" in bench.run(OFFSET).hint("failed-attempt")
    bench.project.edit(CORE, guess, GOOD)
    bench.run()
    bench.project.edit(CORE, GOOD, guess)
    assert f"+ return {guess}" in bench.run(OFFSET).hint("failed-attempt")


def test_caches_that_appear_between_runs_do_not_hide_a_flake(bench):
    bench.run()
    bench.project.write({".some_cache/.gitignore": "*\n", ".some_cache/state": "1"})
    assert bench.run(OFFSET).kinds == ["flaky"]
    assert bench.run().notes == []


def test_an_undone_fix_is_a_lead_for_another_test(bench):
    name = bench.learn()
    bench.project.edit(CORE, GOOD, BAD)
    told = bench.run(ADD)
    assert f"undoes this fix: reflexion apply {name}" in told.hint("related")
    assert [place[:2] for place in told.undone] == [(CORE, 6)]


def test_a_note_is_no_known_fix_for_another_test_that_ends_on_the_same_line(bench):
    line = "assert got == wanted"
    bench.run(failure(source=line))
    bench.json("note", "test_offset", "--solution", "Count from 1.")
    bench.project.edit(CORE, "a + b", "a - b")
    assert bench.run(failure("add", "assert -1 == 5", source=line)).kinds == ["related"]


def test_linked_worktrees_share_fixes_but_not_streaks(bench, tmp_path):
    bench.project.git("worktree", "add", "-qb", "other", str(tmp_path / "linked"))
    linked = Bench(Project(tmp_path / "linked"))
    name = linked.learn()
    bench.break_offset()
    assert name in bench.run(OFFSET).hint("known-fix")
    assert linked.break_offset().kinds == ["known-fix"]
    assert not (linked.root / ".reflexion/memory.db").exists()
    bench.project.git("worktree", "remove", "--force", str(linked.root))
    assert bench.fixes() == [name]


class TestPersonalStore:
    @pytest.fixture
    def other(self, tmp_path):
        return Bench(Project(tmp_path / "other").begin(CALC))

    def test_it_is_off_until_asked_for(self, bench, other, tmp_path):
        learn_crash(bench)
        assert other.run(SIMILAR).kinds == []
        assert bench.json("memory", "personal")["on"] is False
        assert not list((tmp_path / "home").iterdir())

    def test_it_gives_other_projects_a_lead_and_never_a_known_fix(self, bench, other):
        assert bench.json("memory", "personal", "on")["on"] is True
        name = learn_crash(bench)
        bench.json("note", name, "--lesson", "Count from 1.")
        other.project.edit(CORE, GOOD, BAD)
        told = other.run(CRASH)
        assert told.kinds == ["related"]
        assert all(part in told.hint("related") for part in ("in project", GOOD, "Count from 1."))

    def test_it_does_not_offer_a_project_its_own_fix_that_is_in_place(self, bench):
        bench.json("memory", "personal", "on")
        learn_crash(bench)
        bench.project.edit(CORE, "a + b", "a - b")
        assert bench.run(CRASH).kinds == []

    def test_off_keeps_it_and_forget_reaches_it(self, bench, other):
        bench.json("memory", "personal", "on")
        name = learn_crash(bench)
        bench.json("memory", "personal", "off")
        assert "related" not in other.run(SIMILAR).kinds
        bench.json("memory", "personal", "on")
        assert "related" in other.run(SIMILAR).kinds
        bench.json("memory", "forget", name)
        assert "related" not in other.run(SIMILAR).kinds

    def test_damage_to_it_leaves_the_projects_memory_at_work(self, bench, tmp_path):
        path = tmp_path / bench.json("memory", "personal", "on")["path"]
        path.write_bytes(b"not a database" * 100)
        (note,) = bench.break_offset().notes
        assert "personal memory" in note
        assert "damaged" in note
        bench.project.edit(CORE, BAD, GOOD)
        bench.run()
        assert len(bench.fixes()) == 1


def learn_and_undo(project):
    project.edit(CORE, "a + b", "a - b")
    project.gate()
    project.git("checkout", ".")
    project.gate().assert_complete()
    project.edit(CORE, "a + b", "a - b")


def test_a_pass_that_could_not_be_replayed_does_not_cost_the_fix(project):
    test = f"""
        import os
        from calc.core import add

        def test_here():
            assert os.getcwd() == {str(project.root)!r}
            assert add(1, 2) == 3
    """
    project.begin({"tests/test_here.py": test, "tests/test_core.py": ""})
    learn_and_undo(project)
    project.edit("tests/test_here.py", "== 3", "== -1")
    project.gate().assert_blocked("replay-inconclusive")
    project.git("checkout", "tests")
    assert "+ return a + b" in project.gate().hints("known-fix")[0]


def test_nor_does_an_edited_test_that_passes_in_a_partial_run(project):
    learn_and_undo(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    project.gate("-k", "add").assert_blocked("partial-run")
    project.git("checkout", "tests")
    assert "+ return a + b" in project.gate().hints("known-fix")[0]
