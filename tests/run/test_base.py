"""Which commit the change is judged against, in real repositories."""

import json

import pytest

from pytest_reflexion.change import ledger
from pytest_reflexion.errors import UserError
from tests.project import CALC, Project
from tests.run.helpers import POINTS, change_in, configure, said


def base_of(project, given=None):
    return change_in(project, given).base


def add_commit(project, name):
    project.write({f"{name}.txt": name})
    return project.commit(name)


def clone(project, *options):
    copy = Project(project.root.parent / "clone")
    copy.git("clone", "-q", *options, project.root.as_uri(), ".")
    return copy


def accept(project):
    change = change_in(project)
    ledger.note(change.repository, "complete", change.after.hash(), [])


def fetch(project, found):
    assert project.run("sh", "-c", found.fetch).status == 0


@pytest.fixture
def history(project):
    """main and work, each two commits past the fork, with work checked out."""
    commits = {"fork": project.git("rev-parse", "HEAD")}
    for branch in ("main", "work"):
        project.git("checkout", "-q", branch)
        commits |= {name: add_commit(project, name) for name in (f"{branch}~1", branch)}
    return commits


@pytest.fixture
def github(monkeypatch, tmp_path):
    def start_job(workspace, event):
        file = tmp_path / "event.json"
        file.write_text(event if isinstance(event, str) else json.dumps(event))
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(file))
        monkeypatch.setenv("GITHUB_WORKSPACE", str(workspace))

    return start_job


def test_a_branch_is_judged_from_its_fork(project, history):
    change = change_in(project)
    assert (change.base.commit, change.base.name) == (history["fork"], "main")
    assert [file.path for file in change.files] == ["work.txt", "work~1.txt"]


def test_a_given_base_outranks_the_job(project, history, github):
    github(project.root, {"merge_group": {"base_sha": history["fork"]}})
    assert base_of(project, "HEAD~1").commit == history["work~1"]


def test_a_given_branch_counts_from_the_fork(project, history):
    assert base_of(project, "main").commit == history["fork"]


def test_a_given_branch_may_exist_only_on_the_remote(project, history):
    assert base_of(clone(project), "main").commit == history["fork"]


@pytest.mark.parametrize("ref", ["mian", "--all", "HEAD:calc"])
def test_a_given_base_must_be_a_commit(project, ref):
    with pytest.raises(UserError, match="is not a commit here"):
        base_of(project, ref)


def test_a_merge_in_progress_counts(project, history):
    project.git("merge", "--no-commit", "main")
    assert base_of(project).commit == base_of(project, "main").commit == history["main"]


def test_the_remote_copy_outranks_local_commits(project, history):
    project.git("checkout", "-q", "main")
    copy = clone(project)
    add_commit(copy, "unpushed")
    found = base_of(copy)
    assert (found.commit, found.name) == (history["main"], "origin/main")


def test_the_remote_names_the_default_branch(project, history):
    copy = clone(project)  # whose HEAD is work
    add_commit(copy, "unpushed")
    assert base_of(copy).name == "origin/work"


def test_the_nearest_of_the_base_branches_wins(project):
    configure(project, 'base_branches = ["main", "release/*"]')
    project.git("checkout", "-qb", "release/1")
    release = add_commit(project, "release")
    project.git("checkout", "-qb", "hotfix")
    add_commit(project, "hotfix")
    found = base_of(project)
    assert (found.commit, found.name) == (release, "release/1")


def test_a_base_branchs_name_does_not_make_a_branch_its_own_base(project, monkeypatch):
    main = configure(project, 'base_branches = ["main", "release/*"]').git("rev-parse", "HEAD")
    project.git("checkout", "-qb", "release/mine")
    add_commit(project, "mine")
    assert base_of(project).commit == main

    job = clone(project)
    variables = {"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": "0" * 40}
    for name, value in (variables | {"CI_COMMIT_BRANCH": "release/mine"}).items():
        monkeypatch.setenv(name, value)
    assert base_of(job).commit == main


def test_merging_a_release_branch_forward_keeps_the_promises_of_main(project):
    configure(project, 'base_branches = ["main", "release/*"]')
    project.git("checkout", "-qb", "release/1")
    for name in "abc":
        add_commit(project, name)
    project.git("checkout", "-q", "main")
    main = add_commit(project, "main")
    project.git("checkout", "-qb", "forward")
    project.git("merge", "-q", "--no-edit", "release/1")
    assert base_of(project).commit == main


def test_the_change_cannot_name_its_own_base_branch(project, history):
    project.append("pyproject.toml", 'base_branches = ["work"]')
    project.commit()
    assert base_of(project).commit == history["fork"]


class TestOnTheDefaultBranchWithNoRemote:
    @pytest.fixture
    def first(self, project):
        project.git("checkout", "-q", "main")
        assert base_of(project).commit == project.git("rev-parse", "HEAD")
        return project.git("rev-parse", "HEAD")

    def test_a_commit_launders_nothing(self, project, first):
        add_commit(project, "shortcut")
        assert base_of(project).commit == first

    def test_nor_does_a_tag_with_the_name_of_the_branch(self, project, first):
        add_commit(project, "shortcut")
        project.git("tag", "main")
        assert base_of(project).commit == first

    def test_nor_does_amending(self, project, first):
        project.write({"shortcut.txt": ""})
        project.git("add", "-A")
        project.git("commit", "-q", "--amend", "-m", "Amended")
        assert base_of(project).commit == first

    def test_a_complete_tree_becomes_the_base_once_committed(self, project, first):
        project.write({"good.txt": "", "scratch.txt": ""})
        accept(project)
        assert base_of(project).commit == first
        project.git("add", "good.txt")
        project.git("commit", "-qm", "Good")
        good = project.git("rev-parse", "HEAD")
        project.write({"good.txt": "worse"})
        project.git("commit", "-qam", "Shortcut")
        assert base_of(project).commit == good


@pytest.mark.parametrize("given", [None, "main", "origin/main"])
def test_a_shallow_clone_names_a_fetch_that_works(project, history, given):
    project.git("checkout", "-q", "main")
    copy = clone(project, "--depth=1", "--branch=work")
    fetch(copy, base_of(copy, given))
    found = base_of(copy, given)
    assert (found.commit, found.fetch) == (history["fork"], None)


def test_a_given_branch_whose_fork_is_beyond_a_shallow_clone(project, history):
    copy = clone(project, "--depth=1", "--no-single-branch")
    fetch(copy, base_of(copy, "origin/main"))
    assert base_of(copy, "origin/main").commit == history["fork"]


def test_a_given_commit_needs_no_history_in_a_shallow_clone(project, history):
    copy = clone(project, "--depth=1")
    copy.git("fetch", "-q", "--depth=1", "origin", history["fork"])
    found = base_of(copy, history["fork"])
    assert (found.commit, found.fetch) == (history["fork"], None)


def test_an_unreachable_base_blocks(project, history):
    project.git("checkout", "-q", "main")
    run = clone(project, "--depth=1", "--branch=work").gate()
    run.assert_blocked("base-unreachable")
    assert "Next: git fetch --unshallow origin" in said(run)


class TestOnGitHub:
    def pull_request(self, history):
        sides = {"base": {"ref": "main", "sha": history["main"]}, "head": {"sha": history["work"]}}
        return {"pull_request": sides}

    def push(self, branch, before):
        repository = {"default_branch": "main"}
        return {"ref": f"refs/heads/{branch}", "before": before, "repository": repository}

    def test_the_generated_merge_commit(self, project, history, github):
        project.git("checkout", "-qb", "generated", "main")
        project.git("merge", "-q", "--no-edit", "work")
        copy = clone(project, "--depth=1")
        github(copy.root, self.pull_request(history))
        fetch(copy, base_of(copy))
        found = base_of(copy)
        assert (found.commit, found.name, found.fetch) == (history["main"], "main", None)

    def test_the_head_of_a_pull_request(self, project, history, github):
        github(project.root, self.pull_request(history))
        assert base_of(project).commit == history["fork"]

    def test_a_checkout_of_the_target_judges_nothing(self, project, history, github, monkeypatch):
        project.git("checkout", "-q", "main")
        github(project.root, self.pull_request(history))
        monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
        with pytest.raises(UserError, match="is not here to be judged"):
            base_of(project)

    def test_a_merge_queue(self, project, history, github):
        github(project.root, {"merge_group": {"base_sha": history["work~1"]}})
        assert base_of(project).commit == history["work~1"]

    def test_a_push_to_the_default_branch(self, project, history, github):
        project.git("checkout", "-q", "main")
        github(project.root, self.push("main", history["main~1"]))
        assert base_of(project).commit == history["main~1"]

    def test_a_second_push_to_a_branch_launders_nothing(self, project, history, github):
        github(project.root, self.push("work", history["work~1"]))
        assert base_of(project).commit == history["fork"]

    def test_the_fetch_after_a_forced_push_keeps_a_full_clone_full(self, project, history, github):
        copy = clone(project, "--single-branch", "--branch=main")
        github(copy.root, self.push("main", history["work"]))
        fetch(copy, base_of(copy))
        assert copy.git("rev-parse", "--is-shallow-repository") == "false"
        assert base_of(copy).commit == history["fork"]

    def test_the_job_of_another_repository(self, project, history, github, tmp_path):
        github(tmp_path / "elsewhere", {"merge_group": {"base_sha": history["work~1"]}})
        assert base_of(project).commit == history["fork"]

    @pytest.mark.parametrize("event", ["{", "[]", '{"merge_group": {"head_sha": "1"}}'])
    def test_an_event_that_cannot_be_read(self, project, github, event):
        github(project.root, event)
        with pytest.raises(UserError, match="Give the base with --reflexion-base"):
            base_of(project)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"MERGE_REQUEST_DIFF_BASE_SHA": "work~1"}, "work~1"),
        (
            {"MERGE_REQUEST_TARGET_BRANCH_SHA": "work~1", "MERGE_REQUEST_DIFF_BASE_SHA": "fork"},
            "work~1",
        ),
        ({"COMMIT_BRANCH": "name:main", "COMMIT_BEFORE_SHA": "work~1"}, "work~1"),
        ({"COMMIT_BRANCH": "name:work", "COMMIT_BEFORE_SHA": "work~1"}, "fork"),
        ({"COMMIT_BRANCH": "name:main", "COMMIT_BEFORE_SHA": "0" * 40}, "fork"),
    ],
    ids=["merge request", "merged result", "default branch", "other branch", "first pipeline"],
)
def test_on_gitlab(project, history, monkeypatch, variables, expected):
    monkeypatch.setenv("GITLAB_CI", "true")
    monkeypatch.setenv("CI_PROJECT_DIR", str(project.root))
    monkeypatch.setenv("CI_DEFAULT_BRANCH", "main")
    for name, value in variables.items():
        monkeypatch.setenv(f"CI_{name}", history.get(value, value.removeprefix("name:")))
    assert base_of(project).commit == history[expected]


def test_with_no_commit_everything_is_new_and_a_first_commit_launders_nothing(empty):
    empty.write(CALC)
    empty.git("init", "-qb", "main")
    assert {file.path for file in change_in(empty).files} == set(CALC)
    empty.commit()
    assert base_of(empty).commit is None


def test_with_no_repository_everything_is_new(empty):
    empty.write(CALC | {"pyproject.toml": "", "conftest.py": "", "calc/loyalty.py": POINTS})
    run = empty.gate()
    run.assert_blocked("changed-coverage")
    assert "all new, as there is no repository" in run.output
    assert not (empty.root / ".git").exists()


def test_with_no_remote_a_branch_does_not_hide_what_was_refused_on_main(project):
    start = project.git("rev-parse", "HEAD")
    project.git("checkout", "-q", "main")
    project.write({"calc/loyalty.py": POINTS})
    project.gate().assert_blocked("changed-coverage")
    project.commit()
    refused = add_commit(project, "later")
    project.git("checkout", "-qb", "next")
    assert base_of(project).commit == start
    accept(project)
    assert base_of(project).commit == refused


def test_with_no_remote_a_commit_that_was_never_judged_is_a_branchs_base(project):
    project.git("checkout", "-q", "main")
    project.write({"calc/loyalty.py": POINTS})
    project.gate().assert_blocked("changed-coverage")
    later = add_commit(project, "later")
    project.git("checkout", "-qb", "next")
    assert base_of(project).commit == later
