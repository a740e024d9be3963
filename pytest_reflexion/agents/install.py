"""Add the hook to an agent's settings, and a few lines to its instructions. Nothing is lost."""

import json
import os
import re
import shlex
import sysconfig
from pathlib import Path
from typing import Any

from pytest_reflexion.agents.dialects import Agent
from pytest_reflexion.errors import UserError

Edits = dict[str, str]  # new texts, by path

_MARK = "<!-- reflexion -->"
_INSTRUCTIONS = f"""\
{_MARK}
## Before you say "done"

- Run `{{}}`. The work is done only when it says COMPLETE. If it does not, fix the
  cause, or say plainly what is unfinished.
- Report the counts that it printed. Never guess at them.
- Never skip, weaken or delete a test to get there. If a flag seems intended, ask the user. Do not
  run `reflexion waive` yourself.
- Read its hints first: one may hold the fix that worked last time.
"""


def plan(agent: Agent, root: Path, suite: str) -> Edits:
    settings = _settings(root, agent.settings)
    before = json.dumps(settings)
    try:
        _add_hooks(settings, agent, _command(agent, root))
        if agent.name == "gemini":
            _list_instructions(settings)
    except (AttributeError, TypeError) as error:
        raise UserError(
            f"{agent.settings} is not laid out as {agent.name} documents it. Nothing was changed."
        ) from error
    edits = {}
    if json.dumps(settings) != before:
        indent = re.search(r"(?m)^[ \t]+", read(root, agent.settings))
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
        edits[agent.settings] = text + "\n"
    if _MARK not in (text := read(root, "AGENTS.md")):
        edits["AGENTS.md"] = appended(
            text, _INSTRUCTIONS.format(f"pytest --reflexion {suite}".strip())
        )
    # Claude Code reads AGENTS.md by itself only where there is no CLAUDE.md.
    own = read(root, "CLAUDE.md") if agent.name == "claude" else ""
    if own and "@AGENTS.md" not in own and (root / "CLAUDE.md").resolve().name != "AGENTS.md":
        edits["CLAUDE.md"] = appended(own, "@AGENTS.md\n")
    return edits


def read(root: Path, path: str) -> str:
    try:
        return (root / path).read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8. Save it as that. Nothing was changed.") from error


def appended(text: str, addition: str) -> str:
    return text + "\n" * (not text.endswith("\n")) + f"\n{addition}" if text else addition


def _settings(root: Path, path: str) -> Any:
    try:
        return json.loads(read(root, path).strip() or "{}", object_pairs_hook=_without_twins)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path} is not plain JSON ({error}), so writing it could lose something. Take out "
            "any comments and trailing commas, and run this again. Nothing was changed."
        ) from error


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key stands twice in one object")
    return dict(pairs)


def _add_hooks(settings: Any, agent: Agent, command: str) -> None:
    if not agent.nested:
        settings.setdefault("version", 1)
    for event, fields in agent.events.items():
        entries = settings.setdefault("hooks", {}).setdefault(event, [])
        if not re.search(rf"reflexion\S* hook {agent.name}", json.dumps(entries)):
            entry = {"command": command} | fields
            entries.append({"hooks": [entry]} if agent.nested else entry)


def _list_instructions(settings: Any) -> None:
    """Gemini reads AGENTS.md only when it is listed, and the list replaces its default."""
    names = settings.setdefault("context", {}).get("fileName", "GEMINI.md")
    names = [names] if isinstance(names, str) else names
    if "AGENTS.md" not in names:
        settings["context"]["fileName"] = [*names, "AGENTS.md"]


def _command(agent: Agent, root: Path) -> str:
    """With no path of this machine, since the settings are committed."""
    command, programs = f"reflexion hook {agent.name}", Path(sysconfig.get_path("scripts"))
    if os.name == "nt":
        return command
    if programs.is_relative_to(root):  # agents are often started with it not activated
        inside = shlex.quote(programs.relative_to(root).as_posix())
        command = f'PATH="$(git rev-parse --show-toplevel)"/{inside}:"$PATH" {command}'
    # Gemini takes any status above 1 for a block, that of "command not found" too.
    return f"{command} || exit 1" if agent.name == "gemini" else command
