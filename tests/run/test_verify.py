"""`reflexion verify`: is the evidence complete, of this tree, and against the right base?"""

import json

import pytest

from tests.run.helpers import POINTS, TEST_POINTS, break_add


def assert_refused(run, why):
    assert run.status == 1
    assert why in run.output
    assert run.output.count("\n") == 1


def test_evidence_is_fresh_for_the_same_content_alone(project):
    project.write({"calc/loyalty.py": POINTS, "tests/test_loyalty.py": TEST_POINTS})
    reports = ("--junitxml=junit.xml", "--cov=calc", "--cov-report=xml", "--cov-report=html")
    project.gate(*reports).assert_complete()
    project.cli("verify", cwd="tests").assert_complete()
    project.write({"junit.xml": "rewritten by another run"})
    project.commit()
    project.cli("verify").assert_complete()

    project.write({"notes.txt": ""})
    assert_refused(project.cli("verify"), "the evidence is stale")
    (project.root / "notes.txt").unlink()
    project.cli("verify").assert_complete()


def test_evidence_against_a_base_of_ones_own_choosing(project):
    project.write({"calc/loyalty.py": POINTS})
    project.commit()
    project.gate("--reflexion-base=HEAD").assert_complete()
    assert_refused(project.cli("verify"), "but the base is main")
    project.cli("verify", "--base=HEAD").assert_complete()
    project.cli("verify", "--run").assert_blocked("changed-coverage")


def test_run_starts_pytest_only_when_it_must(project):
    assert_refused(project.cli("verify"), "there is no evidence")
    run = project.cli("verify", "--run", cwd="calc")
    run.assert_complete()
    assert "Running pytest" in run.output
    assert "Running pytest" not in project.cli("verify", "--run").output

    break_add(project)
    project.cli("verify", "--run").assert_blocked("test-failed")
    run = project.cli("verify", "--run")
    assert (run.status, "Running pytest" in run.output) == (1, False)


def test_on_the_default_branch_only_a_complete_commit_moves_the_base(project):
    project.git("checkout", "-q", "main")
    project.write({"calc/loyalty.py": POINTS})
    project.gate().assert_blocked("changed-coverage")
    project.commit()
    project.gate().assert_blocked("changed-coverage")
    project.write({"tests/test_loyalty.py": TEST_POINTS})
    project.gate().assert_complete()
    project.commit()
    project.cli("verify").assert_complete()


def test_a_damaged_bundle_is_never_complete(project):
    break_add(project)
    bundle = project.gate().bundle
    damaged = {
        "cut short": json.dumps(bundle)[:100],
        "not an object": "[]",
        "verdict edited": json.dumps(bundle | {"verdict": "complete"}),
        "tree lost": json.dumps(bundle | {"tree": None}),
        "wrong type": json.dumps(bundle | {"tree": {"hash": "", "outputs": 1}}),
        "wrong project": json.dumps(bundle | {"project": 1}),
    }
    for text in damaged.values():
        project.write({".reflexion/evidence.json": text})
        assert_refused(project.cli("verify"), "the evidence is damaged")
    project.cli("verify", "--run").assert_blocked("test-failed")


@pytest.mark.parametrize("command", [["verify", "--run"], ["baseline"]], ids=" ".join)
def test_a_bad_base_gets_one_message(project, command):
    assert_refused(project.cli(*command, "--base=mian"), "the base 'mian' is not a commit here")


def test_run_tries_a_red_suite_again_once_a_variable_has_changed(project):
    project.begin(
        {"tests/test_url.py": "import os\ndef test_it():\n    assert os.environ['URL']\n"}
    )
    project.gate().assert_blocked("test-failed")
    assert "Running pytest" not in project.cli("verify", "--run").output
    project.cli("verify", "--run", env={"URL": "up"}).assert_complete()
