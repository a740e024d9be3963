"""Installed outside the checkout, the main job runs."""

import shutil
import sys
import venv
from pathlib import Path

import pytest

from tests.project import Project, pip
from tests.setups.story import measure_a_child

ROOT = Path(__file__).parent.parent


@pytest.mark.download
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job(source, project, tmp_path):
    copy = Project(tmp_path / "copy")
    shutil.copytree(ROOT / "pytest_reflexion", copy.root / "pytest_reflexion")
    beside = ("pyproject.toml", "README.md", "reflexion.pth")
    copy.begin({name: (ROOT / name).read_bytes() for name in beside})
    venv.create(tmp_path / "environment", with_pip=True)
    programs = tmp_path / "environment" / ("Scripts" if sys.platform == "win32" else "bin")
    if source == "wheel":
        pip(programs / "python", "wheel", "--no-deps", "-w", tmp_path, copy.root)
        pip(programs / "python", "install", *tmp_path.glob("*.whl"))
    else:
        pip(programs / "python", "install", f"git+{copy.root.as_uri()}")
    shutil.rmtree(copy.root)

    def gate():
        return project.run(programs / "pytest", "--reflexion")

    project.edit("calc/core.py", "a + b", "a - b")
    gate().assert_blocked("test-failed")
    project.edit("calc/core.py", "a - b", "b + a")
    gate().assert_complete()
    assert project.run(programs / "reflexion", "verify").status == 0
    project.edit("calc/core.py", "b + a", "a - b")
    assert "+ return b + a" in gate().hints("known-fix")[0]
    measure_a_child(project, gate)
