import os
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.project import CALC, Project, pip


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """Nothing of the developer's machine or of a CI job reaches the projects under test."""
    for name in os.environ:
        if name.startswith(("GITHUB_", "GITLAB_", "CI", "GIT_", "PYTEST_", "XDG_", "MYPY")):
            monkeypatch.delenv(name)
    for name in ("FORCE_COLOR", "PY_COLORS", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    home = tmp_path / "home"
    home.mkdir()
    variables = {
        "HOME": home,
        "LOCALAPPDATA": home,
        "TMPDIR": home,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": 200,
        "PYTHONDONTWRITEBYTECODE": 1,  # edits land within one tick of the clock
        "GIT_CONFIG_NOSYSTEM": 1,
    }
    for role in ("AUTHOR", "COMMITTER"):
        variables |= {f"GIT_{role}_NAME": "dev", f"GIT_{role}_EMAIL": "dev@example.com"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def untraced(monkeypatch):
    """For tests about tracing itself: our own gate would trace their children too."""
    monkeypatch.delenv("REFLEXION_LOGBOOK", raising=False)


@pytest.fixture
def unprivileged():
    """What must stand before a command for permissions to bind it, which they do not for root."""
    if not hasattr(os, "geteuid"):
        pytest.skip("the permissions are set with chmod")
    return ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)


@pytest.fixture
def empty(tmp_path):
    """A folder with no files and no repository."""
    return Project(tmp_path / "project")


@pytest.fixture
def project(empty):
    """The calc project, committed on main, with the branch `work` checked out."""
    return empty.begin(CALC)


@pytest.fixture(scope="session")
def mypy_seed(tmp_path_factory):
    """Variables under which the gate starts from a warm mypy cache."""
    seed = Project(tmp_path_factory.mktemp("mypy-seed"))
    seed.write({"seed.py": "import asyncio, csv, decimal, json, sqlite3, unittest.mock, pytest\n"})
    seed.run(sys.executable, "-m", "mypy", "--strict", "--cache-dir=cache", "seed.py")
    return {"MYPY_CACHE_DIR": seed.root / "cache"}


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Download published packages into a folder of their own, for PYTHONPATH."""

    @cache
    def into_a_folder(*packages):
        folder = tmp_path_factory.mktemp("packages")
        pip(sys.executable, "install", "--target", folder, *packages)
        return folder

    return into_a_folder
