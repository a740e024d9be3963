"""In the states that a checkout is really in."""

import stat
from functools import partial

import pytest

from tests.project import CALC, Project
from tests.run.helpers import configure
from tests.setups.story import tell

CORE = "calc/core.py"


def changed(run):
    return [file["path"] for file in run.bundle["change"]]


def test_a_start_from_a_subfolder(project):
    tell(project, partial(project.gate, cwd="tests"))


def test_a_linked_worktree(project, tmp_path):
    project.git("worktree", "add", "-qb", "other", str(tmp_path / "linked"))
    linked = Project(tmp_path / "linked")
    tell(linked, linked.gate)
    assert "test_offset" in project.cli("memory", "list").output


def test_a_detached_head(project):
    project.commit()
    project.git("checkout", "-q", "--detach")
    tell(project, project.gate)


def test_with_a_submodule_that_the_source_imports(project, tmp_path):
    library = Project(tmp_path / "library").begin({"units.py": "ONE = 1\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root))
    project.edit(CORE, "def add", "from library.units import ONE\n\n\ndef add")
    tell(project.begin(), project.gate)


def test_inside_a_submodule(project, tmp_path):
    project.git("checkout", "-q", "main")
    outer = Project(tmp_path / "outer").begin({"README": ""})
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(project.root))
    inner = Project(outer.root / "project")
    tell(inner, inner.gate)
    assert not (outer.root / ".reflexion").exists()


@pytest.mark.parametrize("command", ["rebase", "merge"])
def test_in_the_midst_of_a_conflict(project, command):
    project.write({"NOTES": "ours\n"})
    project.commit()
    project.git("checkout", "-q", "main")
    project.write({"NOTES": "theirs\n", "calc/theirs.py": "def unfinished():\n    pass  # TODO\n"})
    theirs = project.commit()
    project.git("checkout", "-q", "work")
    assert "CONFLICT" in project.run("git", command, "main").output
    project.write({"NOTES": "both\n"})
    run = project.gate()
    assert (run.bundle["base"]["commit"], changed(run)) == (theirs, ["NOTES"])
    tell(project, project.gate)


def test_a_branch_off_a_release_branch(project):
    configure(project, 'base_branches = ["main", "release/*"]')
    project.git("checkout", "-qb", "release/1")
    project.write({"calc/backport.py": "def unfinished():\n    pass  # TODO\n"})
    release = project.commit()
    project.git("checkout", "-qb", "hotfix")
    assert project.gate().bundle["base"]["commit"] == release
    tell(project, project.gate)


def test_a_read_only_git_folder(empty, unprivileged):
    git = empty.begin(CALC).root / ".git"
    paths = [git, *git.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    assert empty.run(*unprivileged, "git", "branch", "other").status != 0
    tell(empty, partial(empty.run, *unprivileged, "pytest", "--reflexion"))
    assert sorted(paths) == sorted([git, *git.rglob("*")])
    for path in paths:
        path.chmod(path.stat().st_mode | stat.S_IWUSR)
