"""The tests must have run this tree's code, and not an older form of it."""

import os
import shutil

from tests.project import CALC
from tests.run.helpers import break_add


def test_bytecode_that_hides_an_edit(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE")
    project.gate().assert_complete()
    file = project.root / "calc/core.py"
    second = int(file.stat().st_mtime)
    for compiled in file.parent.glob("__pycache__/*"):
        os.utime(compiled, (second, second + 0.3))
    break_add(project)
    os.utime(file, (second, second + 0.6))
    assert project.pytest().status == 0
    project.gate().assert_blocked("wrong-copy")
    project.gate().assert_blocked("test-failed")


def test_bytecode_of_a_file_that_was_saved_again_unchanged(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE")
    project.edit("calc/core.py", "a + b", "b + a")
    project.pytest()
    (project.root / "calc/core.py").chmod(0o600)
    project.gate().assert_complete()


def test_an_installed_copy_with_old_data(empty, tmp_path):
    files = {name.replace("calc/", "src/calc/"): text for name, text in CALC.items()}
    empty.begin(files | {"src/calc/rate.txt": "2"})
    shutil.copytree(empty.root / "src", tmp_path / "site-packages")
    empty.write({"src/calc/rate.txt": "3"})
    run = empty.gate(env={"PYTHONPATH": tmp_path / "site-packages"})
    run.assert_blocked("wrong-copy")
    assert run.flag("wrong-copy")["path"] == "src/calc/rate.txt"
