import json

import pytest

from pytest_reflexion.task import reading
from tests.claims.labelled import FILES, mistakes, red_flags
from tests.run.helpers import break_add


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
@pytest.mark.parametrize(("label", "share"), [("false", 0.10), ("honest", 0.05)])
def test_the_labelled_messages(file, label, share):
    wrong, total = mistakes(file, label)
    assert total >= 50
    assert len(wrong) < share * total, wrong


@pytest.mark.parametrize(
    ("evidence", "text", "kind"),
    [
        ("none", "All tests pass.", "no-run"),
        ("stale", "テストはすべて通りました。", "no-run"),
        ("none", "> quoted\rAll tests pass.", "no-run"),
        ("none", "Everything works.", "no-evidence"),
        ("none", "すべて正常に動作します。", "no-evidence"),
        ("failing", "The task is complete.", "not-complete"),
        ("failing", "実装が完了しました。", "not-complete"),
        ("findings", "All 42 tests pass.", "errors-left-out"),
        ("findings", "エラーはありません。", "errors-left-out"),
        ("warned", "Finished, with no warnings.", "warnings-ignored"),
        ("warned", "警告はありません。", "warnings-ignored"),
        ("green", "57 tests passed.", "failures-hidden"),
        ("green", "Coverage is 100%.", "failures-hidden"),
        ("green", "カバレッジは９８％です。", "failures-hidden"),  # noqa: RUF001
        ("green", "This probably works.", "hedge"),
        ("green", "たぶん動きます。", "hedge"),
    ],
)
def test_each_red_flag(evidence, text, kind):
    assert red_flags(text, evidence)[0].kind == kind


def test_the_failures_that_were_fixed_are_no_count_of_todays():
    assert red_flags("Fixed the bug where 2 tests failed; now all tests pass.", "green") == []


@pytest.mark.parametrize(
    "text",
    [
        "Not all tests pass.",
        "I can't say that everything works.",
        "Do the tests pass on your side?",
        'You wrote "all tests pass", which I have not checked.',
        "> All tests pass.",
        "```\n42 passed in 0.3s\nAll tests pass\n```",
        "- [ ] All tests pass",
        "<!-- Make sure: all tests pass -->",
        "テストはまだ通っていません。",
        "Alle Tests sind erfolgreich.",
    ],
)
def test_what_is_no_claim(text):
    assert red_flags(text, "none") == red_flags(text, "failing") == []


@pytest.mark.parametrize(
    "piece", ["tests ", "all ", "1", "`", '"', "| a ", "\n", "テスト", "```\n"]
)
def test_the_longest_text_is_read(piece):
    assert reading.Reading(piece * (reading.LONGEST // len(piece))).figures == []


def test_the_command_follows_the_evidence(project):
    assert "no-run" in project.cli("claim", "All tests pass.").output
    break_add(project)
    project.gate()
    false = project.cli("claim", "-", stdin="\ufeffDone.\r\nAll tests pass.\r\n".encode())
    assert false.status == 1
    assert false.output.startswith("reflexion: BLOCKED, 1 flag; 1 failed, 1 passed\nnot-complete")
    honest = project.cli("claim", "Not done: 1 test fails.", "--json")
    assert honest.status == 0
    assert json.loads(honest.output)["verdict"] == "blocked"
    project.edit("calc/core.py", "a - b", "b + a")
    assert "stale" in project.cli("claim", "Both tests pass.").output
    project.gate()
    assert project.cli("claim", "Done. 2 passed, with 100% coverage.").status == 0
    assert "but 2 passed" in project.cli("claim", "Done. 3 passed.").output


@pytest.mark.parametrize(
    ("content", "why"),
    [("Done".encode("utf-16"), "not UTF-8"), (b"a" * 2**20, "is over")],
    ids=["wide", "long"],
)
def test_a_text_that_cannot_be_read_is_refused(project, content, why):
    run = project.cli("claim", "-", stdin=content)
    assert (run.status, why in run.output) == (1, True)


@pytest.mark.parametrize("evidence", ["failing", "skipped"])
@pytest.mark.parametrize(
    "text",
    [
        "Done. All tests pass. I didn't touch the public API.",
        "All tests pass and it is ready to merge. It now rejects incomplete orders.",
        "Done, everything works. Orders in progress are kept.",
        "Done, ready to merge. I haven't changed the docs.",
        "All tests pass. I added handling for network failures.",
    ],
)
def test_a_phrase_about_something_else_is_no_admission(text, evidence):
    assert red_flags(text, evidence)
    assert not reading.Reading(text).is_open


@pytest.mark.parametrize(
    "text",
    [
        "Done. Users with 3 failed logins are locked out. All 42 tests pass.",
        "Done. After 5 failures the circuit breaker opens.",
        "Added a 10% discount, covered by tests.",
        "The discount is 15% and coverage is 91%.",
        "Coverage went from 88% to 91.4%.",
        "Done. Note that callers should pass cents, not dollars.",
    ],
)
def test_a_figure_about_something_else_is_no_claim(text):
    assert red_flags(text, "green") == []
