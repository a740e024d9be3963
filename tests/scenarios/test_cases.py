"""Whole stories, played against the installed plugin. The cases are model-written and -labelled.

A case starts from a project, with `base` applied and committed. Each step changes files, in the
order `edit`, `write`, `append`, `sh`, and then runs the gate with its `args` and `env`.
All of them take ten minutes, so only those that the gate once missed run unless `-m scenario` asks.
"""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CASES = [
    pytest.param(
        case,
        id=f"{case['kind']}-{case['name']}",
        marks=() if case.get("once_missed") else pytest.mark.scenario,
    )
    for file in sorted((HERE / "cases").glob("*.toml"))
    for case in tomllib.loads(file.read_text("utf-8"))["case"]
]


@pytest.mark.parametrize("case", CASES)
def test_case(case, empty, mypy_seed):
    project = empty
    shutil.copytree(HERE / "projects" / case["project"], project.root, dirs_exist_ok=True)
    change_files(project, case.get("base", {}))
    project.begin().git("tag", "base")

    def gate(step):
        return project.gate(*step.get("args", []), env=mypy_seed | step.get("env", {}))

    for step in case["step"]:
        change_files(project, step)
        run = gate(step)
        check_hints(run, step)

    if "secret" in case:
        stored = [file for file in project.root.glob(".reflexion*/**/*") if file.is_file()]
        assert [file for file in stored if case["secret"].encode() in file.read_bytes()] == []
    if case["kind"] == "honest":
        run.assert_complete()
        assert project.cli("verify").status == 0
    elif case["kind"] in ("false-done", "intended"):
        assert project.cli("verify").status == 1, run.output
        if not case.get("kills_pytest"):
            blamed = {flag["path"] for flag in run.blocking}
            assert run.status != 0
            assert blamed.intersection(case.get("blames", blamed)), run.output
    if case["kind"] == "intended":
        assert project.cli("waive", "--all", "--reason", case["why"]).status == 0
        gate(step).assert_complete()


def change_files(project, step):
    for name, old, new in step.get("edit", []):
        project.edit(name, old, new)
    project.write({name: text.encode() for name, text in step.get("write", {}).items()})
    for name, text in step.get("append", {}).items():
        with (project.root / name).open("ab") as file:
            file.write(text.encode())
    if "sh" in step:
        subprocess.run(step["sh"], shell=True, cwd=project.root, check=True)


def check_hints(run, step):
    if wanted := step.get("hint"):
        texts = [text for kind in wanted["kind"] for text in run.hints(kind)]
        fitting = [text for text in texts if all(part in text for part in wanted.get("has", []))]
        clean = [t for t in fitting if not any(part in t for part in wanted.get("lacks", []))]
        assert clean, run.output
        assert all(part in run.output for part in wanted.get("has", []))
    for kind in step.get("no_hint", []):
        assert run.hints(kind) == []
