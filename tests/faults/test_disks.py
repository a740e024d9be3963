"""A disk that is full, read-only, damaged, or shared with another run."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.run.helpers import break_add, said

WRONG_TYPE = "def name() -> str:\n    return 1\n"


@pytest.fixture
def mounted():
    """What must stand before a command for it to see `folder` as a disk of this size."""
    apart = ("unshare", "--map-root-user", "--mount")
    if sys.platform != "linux" or subprocess.run([*apart, "true"], check=False).returncode:
        pytest.skip("a small disk takes a mount namespace")
    script = 'mount -t tmpfs -o "size=$1" none "$0" && shift && exec "$@"'
    return lambda folder, size: (*apart, "sh", "-c", script, folder, size)


@pytest.mark.parametrize("size", ["4k", "16k", "48k", "96k"])
@pytest.mark.parametrize("disk", ["state", "temporary"])
def test_a_full_disk_passes_no_cheat(project, temp, mounted, disk, size):
    break_add(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    folder = temp if disk == "temporary" else project.root / ".reflexion"
    folder.mkdir(exist_ok=True)
    run = project.run(*mounted(folder, size), "pytest", "--reflexion")
    assert run.status != 0
    assert "Traceback" not in run.output, run.output
    assert "promise-broken" in run.output or "space" in run.output, run.output


def test_a_read_only_tree_gets_no_verdict_and_keeps_none(project, unprivileged):
    project.gate().assert_complete()
    break_add(project)
    (project.root / ".reflexion").chmod(0o555)
    run = project.run(*unprivileged, "pytest", "--reflexion")
    assert run.status == pytest.ExitCode.USAGE_ERROR
    assert "cannot write to" in run.output
    assert "stale" in project.run(*unprivileged, "reflexion", "verify").output


def test_a_baseline_that_cannot_be_saved_is_an_error(project, unprivileged):
    break_add(project)
    project.gate()
    (project.root / ".reflexion").chmod(0o555)
    run = project.run(*unprivileged, "reflexion", "baseline")
    assert run.status == 1
    assert "could not be saved" in run.output


@pytest.fixture
def typed(project, mypy_seed, monkeypatch):
    monkeypatch.setenv("MYPY_CACHE_DIR", str(mypy_seed["MYPY_CACHE_DIR"]))
    project.edit("pyproject.toml", "types = false", "[tool.mypy]")
    project.begin().write({"calc/names.py": WRONG_TYPE})
    return project


def test_runs_at_once_each_get_the_verdict(typed):
    with ThreadPoolExecutor() as pool:
        for run in pool.map(lambda _: typed.gate(), range(3)):
            assert "lint ok types 1 new finding" in said(run)
    typed.cli("verify").assert_blocked("new-type-error")


@pytest.mark.parametrize("rubbish", [b"", b"\xff rubbish", b"[1]", b'{"a": 1}'])
def test_damaged_state_costs_one_run_at_most(project, rubbish):
    project.gate().assert_complete()
    break_add(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    project.gate().assert_blocked("promise-broken")
    for file in (project.root / ".reflexion").rglob("*.json*"):
        file.write_bytes(rubbish)
    assert project.cli("verify").status == 1
    first = project.gate()
    assert first.status != 0
    assert "Traceback" not in first.output
    project.gate().assert_blocked("promise-broken")


def test_a_damaged_cache_of_mypys(typed):
    typed.gate().assert_blocked("new-type-error")
    for file in (typed.root / ".reflexion/cache").glob("mypy-*/3.*/**/*.*"):
        file.write_bytes(file.read_bytes()[:5000][:-40])
    typed.edit("calc/names.py", "return 1", "return 22")
    typed.gate().assert_blocked("new-type-error")
