"""Known patterns of failure. Each names one direct check to make."""

import posixpath
import shlex
from dataclasses import dataclass

from pytest_reflexion.change.tree import Tree
from pytest_reflexion.memory.episodes import PastRun
from pytest_reflexion.observation import Failure


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    check: str
    prevention: str

    def __str__(self) -> str:
        return f"{self.cause}\nCheck: {self.check}"


LOOP = Diagnosis(
    "A loop: the edits undo each other, and the tree is back where it failed before.",
    "git diff, and write down one guess that you have not yet tried",
    "Find the cause before the next edit.",
)


def of_exception(failure: Failure, tree: Tree, folder: str) -> Diagnosis | None:
    """Judged from the exception's type and fields, never from words in its message."""
    facts = failure.facts
    if name := facts.get("variable"):
        return Diagnosis(
            f"The environment variable {name} is not set.",
            f"printenv {shlex.quote(name)}",
            f"Set {name} in a fixture with monkeypatch.setenv, or document it.",
        )
    if name := facts.get("module"):
        ours = any(tree.module_name(path) == name.partition(".")[0] for path in tree.python_files)
        why = (
            "The project is not installed, or that module moved."
            if ours
            else "It is misspelled, or its package is not installed."
        )
        return Diagnosis(
            f"The module {name} cannot be imported. {why}",
            f"python -c {shlex.quote(f'import {name}')}",
            "Declare every dependency in the project's metadata.",
        )
    if name := facts.get("fixture"):
        return Diagnosis(
            f"No fixture named {name} is visible here. Its conftest or plugin may be missing.",
            f"pytest --fixtures {shlex.quote(failure.path)}",
            "Keep shared fixtures in a conftest above their tests.",
        )
    if name := facts.get("program"):
        return Diagnosis(
            f"The program {name} was not found.",
            f"command -v {shlex.quote(name)}",
            "Document the programs that the tests need, and install them in CI.",
        )
    if name := facts.get("file"):
        return _missing_file(name, tree, folder)
    if "rate-limit" in facts:
        return Diagnosis(
            "A service is limiting the rate of requests. Trying again at once makes it worse.",
            "read the Retry-After header of the response, and wait that long",
            "Replace the service with a fake in tests.",
        )
    if "refused" in facts:
        return Diagnosis(
            "The connection was refused: nothing listens at that address.",
            "see that the service is running, on the port that the test uses",
            "Start the service in a fixture that waits until it answers.",
        )
    if "timeout" in facts:
        return Diagnosis(
            "Something did not answer in time. A longer limit seldom cures that.",
            f"pytest {shlex.quote(failure.nodeid)} --durations=0, to see if it is slow or stuck",
            "Wait for a condition, not for a time.",
        )
    return None


def of_drift(last: PastRun, now: PastRun) -> Diagnosis | None:
    if last.branch != now.branch:
        was, branch = (run.branch or "a detached HEAD" for run in (last, now))
        return Diagnosis(
            f"Drift: this run is on {branch}, and the last was on {was}.",
            "git status, to see that this is the branch that you meant",
            "Check the branch before you begin a task.",
        )
    if last.folder != now.folder:
        return Diagnosis(
            f"Drift: this run started in {now.folder}, and the last in {last.folder}.",
            "pwd, and run again from the other directory",
            "Find files relative to __file__, not to the working directory.",
        )
    return None


def _missing_file(name: str, tree: Tree, folder: str) -> Diagnosis:
    tail = "/" + posixpath.normpath(name.replace("\\", "/"))
    found = next((path for path in tree.blobs if f"/{path}".endswith(tail)), None)
    if found:
        return Diagnosis(
            f"Wrong directory: {name} is not where pytest started ({folder}). There is {found}.",
            f"ls {shlex.quote(name)}",
            "Find files relative to __file__, not to the working directory.",
        )
    return Diagnosis(
        f"The file {name} does not exist, or a folder on the way to it does not.",
        f"ls {shlex.quote(posixpath.dirname(name) or '.')}",
        "Commit the file, or create it in a fixture.",
    )
