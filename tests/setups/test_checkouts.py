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


class TestASparseCheckout:
    @pytest.fixture
    def project(self, project):
        return project.begin({"docs/conf.py": "TITLE = 'calc'\n"})

    def test_that_holds_the_suite_and_the_change(self, project):
        project.git("sparse-checkout", "set", "calc", "tests")
        tell(project, project.gate)

    def test_that_lacks_tests_gives_a_partial_run(self, project):
        project.begin({"more/test_more.py": "def test_more():\n    assert False\n"})
        project.git("sparse-checkout", "set", "calc", "tests")
        run = project.gate()
        run.assert_blocked("partial-run")
        assert "sparse checkout, which lacks more/test_more.py" in run.output

    def test_that_lacks_only_tests_which_pytest_would_pass_over(self, project):
        project.edit("pyproject.toml", "pythonpath", 'norecursedirs = ["more"]\npythonpath')
        project.begin({"more/test_more.py": "def test_more():\n    assert False\n"})
        project.git("sparse-checkout", "set", "calc", "tests")
        project.gate().assert_complete()

    def test_that_lacks_changed_code_is_refused(self, project):
        project.write({"docs/conf.py": "TITLE = undefined\n"})
        project.commit()
        project.git("sparse-checkout", "set", "calc", "tests")
        run = project.gate()
        assert run.status and not run.bundle
        assert "docs/conf.py, which this sparse checkout leaves out" in run.output


def test_a_base_file_that_git_has_lost_is_not_taken_for_empty(project):
    name = project.git("rev-parse", "main:tests/test_core.py")
    (project.root / ".git/objects" / name[:2] / name[2:]).unlink()
    project.edit(CORE, "a + b", "a - b")
    project.edit("tests/test_core.py", "== 5", "== -1")
    run = project.gate()
    assert run.status and not run.bundle
    assert "git cannot read tests/test_core.py" in run.output


def test_data_is_replayed_as_git_checks_it_out(project):
    """As with Git LFS, what git stores is not what the tests read."""
    for step in ("clean", "smudge"):
        project.git("config", f"filter.rot.{step}", "tr a-z n-za-m")
    test = """
        from calc.core import add

        def test_cases():
            for word, a, b, total in map(str.split, open("tests/cases.txt")):
                assert word != "case" or add(int(a), int(b)) == int(total)
    """
    files = {"tests/test_core.py": test, "tests/cases.txt": "case 2 3 5\n"}
    project.begin({".gitattributes": "*.txt filter=rot\n", **files})
    project.edit(CORE, "a + b", "a - b")
    project.edit("tests/cases.txt", "5", "-1")
    project.gate().assert_blocked("promise-broken")


def test_no_hook_of_the_users_runs_in_a_scratch_tree(project, tmp_path):
    for name in ("reference-transaction", "post-index-change"):
        project.write({f"../hooks/{name}": f"#!/bin/sh\ntouch '{tmp_path}/ran'\n"})
        (tmp_path / "hooks" / name).chmod(0o755)
    project.git("config", "--global", "core.hooksPath", str(tmp_path / "hooks"))
    project.edit("tests/test_core.py", "add(2, 3)", "add(3, 2)")
    assert project.gate().bundle["tests"]["replayed"] == 1
    assert not (tmp_path / "ran").exists()


def test_a_module_that_is_imported_through_a_link(project):
    project.write({"shared/core.py": project.read(CORE)})
    (project.root / CORE).unlink()
    (project.root / CORE).symlink_to("../shared/core.py")
    project.begin().edit("shared/core.py", "a + b", "b + a")
    assert project.gate().bundle["coverage"]["changed_covered"] == 1


def test_a_path_that_looks_like_a_variable(tmp_path):
    project = Project(tmp_path / "p$HOME").begin(CALC)
    tell(project, project.gate)
