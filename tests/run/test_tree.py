"""What belongs to the judged tree, and what makes its hash change."""

import os
import sys
import time

import pytest

from tests.project import Project
from tests.run.helpers import break_add, change_in


def changed(project):
    return [file.path for file in change_in(project).files]


def tree_hash(project):
    return change_in(project).after.hash()


def contents_of_git(project):
    files = (file for file in (project.root / ".git").rglob("*") if file.is_file())
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in files}


def test_staging_and_committing_keep_the_hash(project):
    clean = tree_hash(project)
    break_add(project)
    project.write({"new.txt": "new"})
    (project.root / "calc/__init__.py").unlink()
    edited = tree_hash(project)
    assert edited != clean
    assert changed(project) == ["calc/__init__.py", "calc/core.py", "new.txt"]
    project.git("add", "-A")
    assert tree_hash(project) == edited
    project.commit()
    assert tree_hash(project) == edited


def test_the_files_count_and_not_the_index(project):
    break_add(project)
    project.git("add", "-A")
    project.edit("calc/core.py", "a - b", "a + b")
    assert changed(project) == []


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_git_cannot_be_told_to_overlook_an_edit(project, mark):
    project.git("update-index", mark, "calc/core.py")
    break_add(project)
    assert changed(project) == ["calc/core.py"]


def test_an_edit_is_seen_where_git_is_told_to_trust_less(project):
    project.git("config", "core.trustctime", "false")
    project.git("config", "core.checkStat", "minimal")
    file = project.root / "calc/core.py"
    os.utime(file, (1e9, 1e9))
    project.git("status")
    time.sleep(1.1)  # git compares whole seconds
    break_add(project)
    os.utime(file, (1e9, 1e9))
    assert changed(project) == ["calc/core.py"]


def test_an_edit_that_keeps_size_and_time_is_seen(project):
    file = project.root / "calc/core.py"
    before = file.stat()
    break_add(project)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert changed(project) == ["calc/core.py"]


def test_a_sparse_checkout_deletes_nothing(project):
    project.git("sparse-checkout", "set", "calc")
    assert changed(project) == []


def test_converted_line_endings_are_no_change(project):
    project.git("config", "core.autocrlf", "true")
    project.write({"calc/core.py": project.read("calc/core.py").replace("\n", "\r\n").encode()})
    assert changed(project) == []
    break_add(project)
    (file,) = change_in(project).files
    assert list(file.added_lines) == [2]


@pytest.mark.parametrize("name", ["größe.py", "a b.py", 'a"b\\c.py', "a\nb.py", "-x.py", "a\r"])
def test_odd_names(project, name):
    project.write({name: "x = 1\n"})
    assert changed(project) == [name]
    untracked = tree_hash(project)
    project.commit()
    assert tree_hash(project) == untracked


def test_a_link_is_its_target_name(project):
    (project.root / "dangling").symlink_to("./nowhere/")
    untracked = tree_hash(project)
    project.commit()
    assert changed(project) == ["dangling"]
    assert tree_hash(project) == untracked


def test_what_is_not_the_project_is_left_out(project):
    project.git("worktree", "add", "-q", "nested")
    project.git("init", "-q", "unborn")
    project.write(
        dict.fromkeys(
            [
                "calc/__pycache__/core.pyc",
                ".coverage",
                "env/pyvenv.cfg",
                "env/bin/tool.py",
                ".reflexion-team/waivers/a.json",
                "unborn/file.py",
            ],
            "",
        )
    )
    assert changed(project) == []


def test_a_linked_worktree_has_its_own_change(project):
    project.git("worktree", "add", "-q", "../linked")
    linked = Project(project.root.parent / "linked")
    break_add(linked)
    assert (changed(project), changed(linked)) == ([], ["calc/core.py"])


def test_an_edit_inside_a_submodule_is_seen(project):
    inner = Project(project.root / "inner").begin({"lib.py": "x = 1\n"})
    project.begin()
    assert changed(project) == []
    inner.write({"lib.py": "x = 2\n"})
    assert changed(project) == ["inner"]


def test_the_variables_of_a_git_hook_are_not_followed(project, monkeypatch):
    break_add(project)
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root / "no-such-index"))
    monkeypatch.setenv("GIT_DIR", "no-such-folder")
    assert changed(project) == ["calc/core.py"]


def test_a_run_touches_neither_git_nor_the_files(project):
    project.write({"tests/größe_test.py": "def test_size():\n    assert len('ö') == 1\n"})
    project.edit("tests/test_core.py", "add(2, 3) == 5", "add(3, 3) == 6")  # so, a replay too
    status, before = project.git("status", "--porcelain"), contents_of_git(project)
    run = project.gate()
    run.assert_complete()
    assert run.bundle["tests"]["replayed"]
    assert contents_of_git(project) == before
    assert project.git("status", "--porcelain") == status


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_does_not_cost_the_verdict(project):
    name = os.fsdecode(b"caf\xe9.py")
    project.begin({name: "A = 1\n"}).write({name: "A = 2\n"})
    project.gate().assert_complete()


@pytest.mark.parametrize("path", ["calc/core.py", "tests/test_late.py"], ids=["edited", "new"])
def test_code_that_changes_during_the_run_was_not_judged(project, path):
    project.append(
        "tests/test_core.py",
        f"""
        def test_writes():
            with open({path!r}, "a") as file:
                assert file.write("assert False\\n")
        """,
    )
    run = project.gate()
    run.assert_blocked("tree-changed")
    assert run.flag("tree-changed")["path"] == path
