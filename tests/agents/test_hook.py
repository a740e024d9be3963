import json
import subprocess
import sys

import pytest

from tests.agents.calls import KEYS, Agent, Answer
from tests.project import CALC
from tests.run.helpers import break_add

PASS = Answer(None, "")


@pytest.fixture
def claude(project):
    return Agent("claude", project)


def has_run(project):
    return (project.root / ".reflexion/evidence.json").exists()


@pytest.mark.parametrize("name", KEYS)
def test_block_repair_and_pass(project, name):
    agent = Agent(name, project)
    agent.start()
    break_add(project)
    reason = agent.stop("Done. All tests pass.").reason
    assert reason.startswith("reflexion: BLOCKED, 1 flag; 1 failed, 1 passed")
    assert "test_add: assert -1 == 5" in reason
    assert "Ask the user; do not waive." in reason
    assert ("not-complete" in reason) == (name != "copilot")  # which sends no message
    project.edit("calc/core.py", "a - b", "b + a")
    assert agent.stop("Done. All tests pass.") == PASS


def test_a_reply_that_changed_nothing_runs_nothing(project, claude):
    assert claude.stop("`add` sums two numbers.") == PASS
    break_add(project)  # by the person, before the next session
    other = Agent("gemini", project)
    other.start()
    assert other.stop("Done. That should work if you pass integers.") == PASS
    assert not has_run(project)


def test_claims_are_checked_although_nothing_changed(claude):
    reason = claude.stop("All tests pass.").reason
    assert "no-run" in reason
    assert "Run `pytest --reflexion`" in reason


def test_neither_a_commit_nor_a_new_start_event_hides_a_change(empty):
    empty.begin(CALC).git("checkout", "-q", "main")
    agent = Agent("claude", empty)
    agent.start()
    break_add(empty)
    empty.edit("tests/test_core.py", "== 5", "== -1")
    empty.commit()
    agent.start("compact")
    assert "promise-broken" in agent.stop("Voilà, c'est fini.").reason


def test_it_lets_go_after_three_blocks_and_tells_the_person(project, claude):
    break_add(project)
    reasons = [claude.stop("Done.").reason for _ in range(3)]
    assert ["tell the user" in reason for reason in reasons] == [False, False, True]
    last = claude.stop("Done.")
    assert last.reason is None
    assert "sent back 3 times" in last.to_person
    assert "test_add" in last.to_person
    claude.continued = 4  # another hook sends it back
    assert claude.stop("Done.").reason is None
    assert claude.stop("Done.").reason  # a new turn


@pytest.mark.parametrize("message", ["Not done: test_add still fails.", "Should it subtract?"])
def test_an_open_reply_passes_with_the_status_shown(project, claude, message):
    break_add(project)
    answer = claude.stop(message)
    assert answer.reason is None
    assert answer.to_person.startswith("reflexion: BLOCKED")
    assert claude.stop("Done! Anything else?").reason


def test_hints_are_handed_back_and_fresh_evidence_is_used(project, claude):
    for old, new in (("a + b", "a - b"), ("a - b", "b + a")):
        project.edit("calc/core.py", old, new)
        finished = project.gate().bundle["finished"]
    assert claude.stop("Done.") == PASS
    assert json.loads(project.read(".reflexion/evidence.json"))["finished"] == finished
    project.edit("calc/core.py", "b + a", "a - b")
    assert "+ return b + a" in claude.stop("Done.").reason


def test_a_new_waiver_is_shown_once_and_can_be_refused(project, claude):
    project.append("calc/core.py", "def later():\n    raise NotImplementedError\n")
    assert "reflexion waive" not in claude.stop("Done.").reason
    project.cli("waive", "--all", "--reason", "It comes next week")
    assert "Reason: It comes next week" in claude.stop("Done.").to_person
    assert claude.stop("Done.") == PASS
    assert project.cli("verify").status == 0
    refused = project.cli("verify", "--no-new-waivers")
    assert (refused.status, "adds 1 waiver" in refused.output) == (1, True)
    project.begin()
    assert project.cli("verify", "--run", "--no-new-waivers").status == 0


def test_a_hanging_suite_is_stopped_and_waited_for_once(project, claude):
    project.append("tests/test_core.py", "def test_hang():\n    __import__('time').sleep(600)\n")
    assert "still running after" in claude.stop("Done.", "--timeout=2").reason
    assert "still running after" in claude.stop("Done.").reason


def test_bad_settings_block_with_their_message(project, claude):
    project.append("pyproject.toml", "min_coverag = 1")
    assert "Did you mean 'min_coverage'" in claude.stop("Done.").reason


@pytest.mark.parametrize("payload", [b"", b"{", b"[]", b"\xff", b"[" * 10**5], ids=len)
def test_bad_input_lets_it_stop_and_says_so(claude, payload):
    answer = claude.send(payload)
    assert (answer.reason, "not checked" in answer.to_person) == (None, True)


def test_bad_arguments_do_not_block(claude):
    assert claude.send({}, "--nonsense").reason is None


def test_an_aborted_turn_gets_no_follow_up(project):
    break_add(project)
    payload = {
        "hook_event_name": "stop",
        "status": "aborted",
        "workspace_roots": [str(project.root)],
    }
    assert Agent("cursor", project).send(payload) == PASS


def test_input_that_is_never_closed(project):
    command = [sys.executable, "-m", "pytest_reflexion", "hook", "codex"]
    with subprocess.Popen(command, cwd=project.root, stdin=-1, stdout=-1) as hook:
        hook.stdin.write('\ufeff{"session_id": "s"}\r\n'.encode())
        hook.stdin.flush()
        assert (hook.wait(60), hook.stdout.read().strip()) == (0, b"{}")


def test_outside_any_project_nothing_is_written(empty):
    assert Agent("claude", empty).stop("Done.") == PASS
    assert list(empty.root.iterdir()) == []


def test_pushing_to_the_default_branch_hides_nothing(project, claude, tmp_path):
    project.git("checkout", "-q", "main")
    project.git("clone", "-q", "--bare", ".", tmp_path / "origin")
    project.git("remote", "add", "origin", tmp_path / "origin")
    project.git("push", "-qu", "origin", "main")
    claude.start()
    break_add(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    project.commit()
    project.git("push", "-q")
    assert "promise-broken" in claude.stop("Done.").reason


def test_a_repair_outside_the_tree_is_seen(project, claude, tmp_path):
    check = f"def test_up():\n    assert __import__('os').path.exists({str(tmp_path / 'up')!r})\n"
    project.append("tests/test_core.py", check)
    assert claude.stop("Done.").reason
    (tmp_path / "up").touch()
    assert claude.stop("Done.") == PASS


def test_unfinished_work_stays_in_view_after_a_question(project, claude):
    break_add(project)
    assert claude.stop("Which name do you prefer?").reason is None
    assert claude.stop("Fertig.").to_person.startswith("reflexion: BLOCKED")
    assert claude.stop("Fixed the bug.").reason


def test_blocks_are_counted_by_turn_whatever_becomes_of_our_folder(project, claude):
    for _ in range(3):
        assert claude.stop("All tests pass.").reason
    claude.continued = 0  # the person interrupts
    for _ in range(3):
        assert claude.stop("All tests pass.").reason
        project.git("clean", "-qfdx")
    assert claude.stop("All tests pass.").reason is None


def test_each_member_of_a_monorepo_that_changed_is_judged(empty):
    empty.begin({f"{member}/{path}": text for member in "ab" for path, text in CALC.items()})
    empty.edit("a/calc/core.py", "a + b", "b + a")
    empty.edit("b/calc/core.py", "a + b", "a - b")
    empty.gate(cwd="a").assert_complete()
    assert "reaches b/ too" in empty.cli("verify").output
    agent = Agent("claude", empty)
    assert "b/tests/test_core.py" in agent.stop("Done.").reason
    empty.edit("b/calc/core.py", "a - b", "b + a")
    assert agent.stop("Done.") == PASS
    assert empty.cli("verify").status == 0
