"""Fill in a service's template from what the project shows of itself."""

import json
import posixpath
import re
import shlex
import sys
import tomllib
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from pytest_reflexion.agents.install import Edits, appended, read
from pytest_reflexion.change import base, tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.errors import UserError

_FILES = {"github": ".github/workflows/reflexion.yml", "gitlab": ".gitlab-ci.yml"}
_FOR_TESTS = ("test", "tests", "testing", "dev")
_PIP = "python -m pip install"


def plan(
    service: str, repository: Repository, project: str, branches: list[str]
) -> tuple[Edits, str]:
    """The file to write, and what the user must know about it."""
    path = _FILES[service]
    present = read(repository.root, path)
    if re.search(r"(?m)^reflexion:", present) or (present and service == "github"):
        return {}, ""  # it is the user's now, with whatever they have changed
    if re.search(r"(?m)^(?:\.\.\.\s*$|\{)", present):
        raise UserError(f"no job can be added to the end of {path}. Nothing was changed.")
    now = tree.working(repository)
    files = {p.removeprefix(project).lstrip("/"): p for p in now.blobs if p.startswith(project)}
    texts = {
        name: now.module(full).text
        for name, full in files.items()
        if re.fullmatch(
            r"pyproject\.toml|setup\.(py|cfg)|(uv|poetry)\.lock|requirements.*\.txt", name
        )
    }
    steps, runner = _installation(texts)
    advice = f"Check that the install step in {path} fits, and make the job a required check."
    if not any(re.search("pytest[-_]reflexion", text) for text in texts.values()):
        if source := _own_source():
            steps.append(f"{runner}{_PIP} {shlex.quote(source)}".replace("uv run python -m", "uv"))
        else:
            advice += "\nAdd pytest-reflexion to the project's test dependencies: the job needs it."
    stages = re.search(r"(?m)^stages:.*(?:\n[ \t#-].*|\n$)*", present)
    values = {
        "BRANCH": ", ".join(
            map(json.dumps, branches or [base.default_branch(repository) or "main"])
        ),
        "FOLDER": (json.dumps if service == "github" else shlex.quote)(
            posixpath.join(".", project)
        ),
        "PYTHON": f"3.{sys.version_info.minor}",
        "STAGE": ".post"
        if stages and not re.search(r"(?<![\w-])test(?![\w-])", stages[0])
        else "test",
        "INSTALL": ("\n" + " " * (10 if service == "github" else 6)).join(steps),
        "RUN": runner,
    }
    template = Path(__file__).with_name(f"{service}.yml").read_text("utf-8")
    job = re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], template)
    # At the root, the folder goes without saying.
    job = re.sub(r'defaults:\n  run:\n    working-directory: "\./"\n\n| +cd \./\n', "", job)
    return {path: appended(present, job)}, advice


def _installation(texts: dict[str, str]) -> tuple[list[str], str]:
    """The commands that install the project, and what must stand before a command of ours."""
    if "uv.lock" in texts:
        return [f"{_PIP} uv", "uv sync --all-packages --all-extras --all-groups"], "uv run "
    if "poetry.lock" in texts:
        return [f"{_PIP} poetry", "poetry install --all-extras --all-groups"], "poetry run "
    pyproject: dict[str, Any] = {}
    with suppress(ValueError):
        pyproject = tomllib.loads(texts.get("pyproject.toml", ""))
    extras = [
        e for e in _FOR_TESTS if e in pyproject.get("project", {}).get("optional-dependencies", ())
    ]
    groups = [group for group in _FOR_TESTS if group in pyproject.get("dependency-groups", ())]
    wanted = [f"--group {group}" for group in groups]
    listed = re.compile(rf"requirements(?:[-_/](?:{'|'.join(_FOR_TESTS)}))?\.txt")
    wanted += [f"-r {name}" for name in sorted(filter(listed.fullmatch, texts))]
    if "project" in pyproject or "setup.py" in texts:
        wanted.append("-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
    # Groups need a recent pip.
    return [f"{_PIP} --upgrade pip", *[f"{_PIP} {' '.join(wanted)}"] * bool(wanted)], ""


def _own_source() -> str | None:
    """Where we were installed from, if a CI job could install from there too."""
    match json.loads(metadata.distribution("pytest-reflexion").read_text("direct_url.json") or "0"):
        case {"url": str(url), "vcs_info": {"vcs": vcs, "commit_id": commit}} if url[:5] == "https":
            return f"pytest-reflexion @ {vcs}+{url}@{commit}"
    return None
