"""`reflexion note`, and `reflexion memory list | show | search | forget`."""

import pytest

from tests.memory.bench import ADD, BAD, CORE, GOOD, OFFSET, failure


@pytest.mark.parametrize(
    ("args", "text", "value"),
    [
        (["list"], "Nothing is remembered yet", []),
        (["search", "anything"], "Nothing like that", []),
        (["share", "--all"], "nothing to share", {"written": []}),
        (["export", "out"], "Wrote 0 files", {"written": []}),
    ],
)
def test_an_empty_memory_answers(bench, args, text, value):
    assert text in bench.cli("memory", *args).out
    assert bench.json("memory", *args) == value


def test_list_leaves_out_failures_that_taught_nothing(bench):
    name = bench.learn()
    bench.run(ADD)
    (entry,) = bench.json("memory", "list")
    assert (entry["test"], entry["fixes"][0]["id"]) == (OFFSET.test, name)
    assert f"fix {name}  {OFFSET.test}\n  assert 30 == 20" in bench.cli("memory", "list").out
    assert f"no fix yet  {ADD.test}" in bench.cli("memory", "list", "--all").out


def test_show_takes_a_fix_a_failure_or_a_test(bench):
    name = bench.learn()
    for given in (name, OFFSET.signature[:6], "test_offset", OFFSET.test):
        (entry,) = bench.json("memory", "show", given)
        assert entry["fixes"][0]["cure"]["hunks"][0]["added"] == [f"    return {GOOD}"]
        assert f"- return {BAD}" in bench.cli("memory", "show", given).out


@pytest.mark.parametrize("name", ["", "nothing", '" OR *', "caf\udce9"])
def test_an_unknown_name_points_to_the_list(bench, name):
    bench.learn()
    assert "reflexion memory list" in bench.refusal("memory", "show", name)


def test_a_name_with_two_meanings_gives_both_ids(bench):
    other = failure(kind="TypeError")
    bench.run(OFFSET)
    bench.run(other)
    said = bench.refusal("memory", "forget", "test_offset")
    assert OFFSET.signature[:8] in said
    assert other.signature[:8] in said


def test_search_takes_a_pasted_traceback(bench):
    bench.run(OFFSET, failure("add", "KeyError: 'größe' in <Cart at 0x7f00aa>", "KeyError"))
    pasted = """
    def test_offset():
>       assert offset(3, 10) == "NEAR(a* OR -b)"
E       KeyError: 'größe' in <Cart at 0x7fbbcc>
"""
    assert bench.json("memory", "search", pasted)[0]["test"] == ADD.test
    piped = bench.project.cli("memory", "search", "-", stdin=pasted.encode() + b"\xff")
    assert ADD.test in piped.output
    for text in ('"', "* AND (", "__", "text: NOT", "caf\udce9"):
        assert bench.json("memory", "search", text) == []


@pytest.mark.parametrize("by_fix", [True, False])
def test_what_is_forgotten_is_not_offered(bench, by_fix):
    name = bench.learn()
    name = name if by_fix else OFFSET.signature[:8]
    assert bench.json("memory", "forget", name) == {"forgotten": [name], "still_shared": []}
    assert bench.json("memory", "search", "size") == []
    told = bench.break_offset()
    assert (told.kinds, told.undone) == ([], [])


def test_forget_takes_all_or_none(bench):
    name = bench.learn()
    bench.refusal("memory", "forget", name, "nothing")
    assert bench.fixes() == [name]


def test_a_note_is_shown_with_the_fix(bench):
    name = bench.learn()
    bench.json("note", name, "--root-cause", "Off by one.", "--why", "No test.", "--lesson", "x")
    bench.json("note", name, "--prevention", "Name the origin.", "--lesson", "")
    assert bench.break_offset().hint("known-fix").split("\n")[-3:] == [
        "Root cause: Off by one.",
        "Why it happened: No test.",
        "Prevention: Name the origin.",
    ]


def test_a_solution_in_words_is_a_known_fix(bench):
    bench.run(OFFSET)
    assert "Noted" in bench.cli("note", "test_offset", "--solution", "Start caf\udce9.").out
    assert "Solution: Start caf?." in bench.run(OFFSET).hint("known-fix")


def test_a_note_finds_any_test_of_the_last_run(project, bench):
    project.edit(CORE, f"return {GOOD}", "return page / 0")
    project.append("tests/test_core.py", "def test_zero():\n    assert offset(1, 5) == 0\n")
    project.edit(CORE, "a + b", "a - b")
    project.gate()
    assert "give one of" in bench.refusal("note", "--lesson", "x")
    (entry,) = bench.json("note", "test_zero", "--lesson", "x")
    assert entry["chain"] == ["ZeroDivisionError"]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["note", "test_offset"], "say something with --solution"),
        (["note", "--lesson", "x"], "say which failure"),
        (["note", "test_offset", "--lesson", "x" * 20_001], "Shorten it"),
        (["memory", "share"], "or give --all"),
        (["memory", "share", "test_offset"], "has no fix yet"),
        (["memory", "import", "absent.jsonl"], "absent.jsonl"),
    ],
)
def test_a_mistake_gets_a_message(bench, args, said):
    bench.run(OFFSET)
    assert said in bench.refusal(*args)


def test_remembered_text_cannot_steer_the_terminal(bench):
    bench.take_in({"error": "boom \x1b[2J", "solution": "\x1b]0;title\x07"})
    (entry,) = bench.json("memory", "list")
    assert (
        "\x1b" not in bench.cli("memory", "list").out + bench.cli("memory", "show", entry["id"]).out
    )
