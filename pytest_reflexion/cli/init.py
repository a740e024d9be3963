"""`reflexion init`: set up a coding agent's stop hook, or a CI job."""

import argparse
import codecs
import shutil
from pathlib import Path

from pytest_reflexion import launch, settings
from pytest_reflexion.agents import install, stop
from pytest_reflexion.agents.dialects import AGENTS
from pytest_reflexion.change import configs, tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.ci import workflows
from pytest_reflexion.cli.context import say
from pytest_reflexion.state import find_root, write_atomically


def main(options: argparse.Namespace) -> int:
    repository = Repository(find_root(Path.cwd()))
    root = repository.root
    project = launch.project_at(repository, Path.cwd())
    own = settings.parse_leniently(
        configs.nearest(tree.working(repository), "reflexion", project).values
    )
    if agent := AGENTS.get(options.target):
        edits, advice = install.plan(agent, root, own.suite), agent.advice
        if not shutil.which("reflexion"):
            advice += "\nStart the agent with this environment activated: it calls `reflexion`."
    else:
        edits, advice = workflows.plan(options.target, repository, project, own.base_branches)
    for path, text in edits.items():
        verb = "Updated" if (root / path).exists() else "Wrote"
        _write((root / path).resolve(), text)
        say(f"{verb} {path}")
    if agent and edits:  # so that our own edits are not taken for the agent's
        now = tree.working(repository)
        repository.state.record("installed", {"tree": now.hash()})
        stop.pin_here(repository, now)
    say(f"{advice}\nCommit the result.".strip() if edits else "It is set up already.")
    return 0


def _write(file: Path, text: str) -> None:
    """With the line endings, the byte order mark and the permissions that the file had."""
    old = file.read_bytes() if file.exists() else b""
    mode = file.stat().st_mode if file.exists() else None
    content = text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode(
        errors="backslashreplace"
    )
    write_atomically(file, codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + content)
    if mode:
        file.chmod(mode)
