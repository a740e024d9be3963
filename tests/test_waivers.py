import json
import shutil
from pathlib import Path

import pytest

from pytest_reflexion import waivers

UNTESTED = "def big(x):\n" + "".join(f"    x += {n}\n" for n in range(6))


@pytest.fixture
def blocked(project):
    project.edit("calc/core.py", "(page - 1) * size", "page * size")
    project.edit("tests/test_core.py", "== 20", "== 30")
    return project.gate().flag("promise-broken")["id"]


def test_a_waiver_takes_effect_at_once_shows_everywhere_and_excuses_nothing_else(project, blocked):
    assert project.cli("waive", blocked, "--reason", "pages count from 0 now").status == 0
    project.commit()
    verified = project.cli("verify")
    assert verified.status == 0
    assert "COMPLETE, 1 WAIVED" in verified.output
    rerun = project.gate()
    rerun.assert_complete()
    assert "Reason: pages count from 0 now" in rerun.output
    assert "in use" in project.cli("waive", "--list").output

    project.edit("calc/core.py", "page * size", "page * size + 1")
    project.edit("tests/test_core.py", "== 30", "== 31")
    project.gate().assert_blocked("promise-broken")
    assert "Deleted 1 spent waiver" in project.cli("waive", "--prune").output
    assert "no waivers" in project.cli("waive", "--list").output


@pytest.mark.parametrize("squashed", [False, True])
def test_a_waiver_that_was_merged_with_its_change_does_not_excuse_a_repeat(
    project, blocked, squashed
):
    project.cli("waive", blocked, "--reason", "agreed")
    if squashed:  # the commit that it was granted against is not in the clone
        (file,) = project.root.glob(f"{waivers.FOLDER}/*")
        project.edit(file, project.git("rev-parse", "main"), "1" * 40)
    project.begin().git("checkout", "HEAD~1", "--", "calc", "tests")
    project.begin().git("checkout", "HEAD~1", "--", "calc", "tests")
    project.gate().assert_blocked("promise-broken")
    assert "spent" in project.cli("waive", "--list").output
    project.cli("waive", blocked, "--reason", "agreed")
    assert project.cli("verify").status == 0
    assert "adds 1 waiver" in project.cli("verify", "--no-new-waivers").output


def test_a_waiver_that_was_merged_ahead_of_its_change_holds(project, blocked):
    project.cli("waive", blocked, "--reason", "agreed")
    project.git("stash", "-q")
    project.begin({"notes.md": "Unrelated.\n"}).git("stash", "pop", "-q")
    project.gate().assert_complete()
    assert project.cli("verify", "--no-new-waivers").status == 0


def test_deleting_the_waiver_blocks_again(project, blocked):
    project.cli("waive", "--all", "--reason", "agreed")
    shutil.rmtree(project.root / waivers.FOLDER)
    assert project.cli("verify").status == 1


def test_refusals_write_nothing(project):
    project.edit("calc/core.py", "a + b", "a - b")
    failed = project.gate().flag("test-failed")["id"]
    for args, says in {
        (failed, "--reason", "x"): "cannot be waived",
        ("--all", "--reason", "x"): "no flag",
        ("abcdef", "--reason", "x"): "no flag 'abcdef'",
        (failed, "--reason", " "): "needs a reason",
        (failed, "--reason", "..."): "needs a reason",
        ("--prune",): "Mend that first",
    }.items():
        refused = project.cli("waive", *args)
        assert (refused.status, says in refused.output) == (1, True), refused.output
    assert not (project.root / ".reflexion-team").exists()


@pytest.mark.parametrize(
    "setting", ["min_coverage = 0", "warn = ['changed-coverage']", "exclude = ['calc/*']"]
)
def test_a_looser_setting_applies_only_once_it_is_waived(project, setting):
    project.append("calc/core.py", UNTESTED)
    project.append("pyproject.toml", setting)
    run = project.gate()
    run.assert_blocked("changed-coverage", "settings-loosened")
    project.cli("waive", run.flag("settings-loosened")["id"], "--reason", "agreed")
    assert project.cli("verify").status == 0
    project.gate().assert_complete()


@pytest.mark.parametrize(
    ("rule", "says"), [("test-failed", "cannot lower"), ("stubb", "Did you mean 'stub'")]
)
def test_only_known_waivable_rules_can_be_lowered(project, rule, says):
    project.append("pyproject.toml", f"warn = ['{rule}']")
    run = project.gate()
    assert (run.status, run.bundle) == (4, None)
    assert says in run.output


FORMAT_1 = Path(__file__).parent / "waiver_format_1.json"


@pytest.mark.parametrize(
    "saved_as",
    [bytes, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")],
    ids=["clean", "windows"],
)
def test_a_waiver_of_format_1_still_excuses_its_flag(project, blocked, saved_as):
    project.write({f"{waivers.FOLDER}/old.json": saved_as(FORMAT_1.read_bytes())})
    assert project.cli("verify").status == 0


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("<<<<<<< HEAD", "is not a waiver"),
        (json.dumps({"format": 1, "reason": "", "flags": []}), "gives no reason"),
        (json.dumps({"format": 1, "reason": "x", "flags": [], "base": "--output=x"}), "no commit"),
        (json.dumps({"format": 2}), "newer"),
    ],
)
def test_a_bad_waiver_is_named(project, content, says):
    project.write({f"{waivers.FOLDER}/bad.json": content})
    refused = project.cli("waive", "--list")
    assert refused.status == 1
    assert "bad.json" in refused.output
    assert says in refused.output
