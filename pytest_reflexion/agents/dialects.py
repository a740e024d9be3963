"""How each agent is configured, what it sends to a hook, and what it wants to hear."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pytest_reflexion.errors import UserError
from pytest_reflexion.state import FOLDER, find_root

TIME_LIMIT = 600  # seconds that the agent is told to wait for us
MOST_BLOCKS = 3


class Decision(NamedTuple):
    to_agent: str = ""  # empty: it may stop
    to_person: str = ""


@dataclass(frozen=True)
class Agent:
    name: str
    settings: str
    events: dict[str, dict[str, object]]  # with what each one's entry holds beside the command
    nested: bool = True  # entries stand in groups of {"hooks": [...]}; else the file has a version
    refusal: Mapping[str, str] = field(default_factory=lambda: {"decision": "block"})
    reason_key: str = "reason"
    tells_person: bool = True  # it shows a `systemMessage`
    advice: str = ""

    def answer(self, to_agent: str, to_person: str) -> dict[str, str]:
        answer = {**self.refusal, self.reason_key: to_agent} if to_agent else {}
        return answer | ({"systemMessage": to_person} if to_person and self.tells_person else {})


_COMMAND: dict[str, object] = {"type": "command"}
_CLAUDES_EVENTS = {"Stop": _COMMAND | {"timeout": TIME_LIMIT}, "SessionStart": _COMMAND}
AGENTS = {
    agent.name: agent
    for agent in (
        Agent("claude", ".claude/settings.json", _CLAUDES_EVENTS),
        Agent(
            "codex",
            ".codex/hooks.json",
            _CLAUDES_EVENTS,
            advice="Codex skips a new hook until you trust it: run /hooks there.",
        ),
        Agent(
            "cursor",
            ".cursor/hooks.json",
            {
                "stop": {"timeout": TIME_LIMIT, "loop_limit": MOST_BLOCKS},
                "afterAgentResponse": {},
                "sessionStart": {},
            },
            nested=False,
            refusal={},
            reason_key="followup_message",
            tells_person=False,
            advice="Cursor runs a project's hooks only in a trusted workspace.",
        ),
        Agent(
            "gemini",
            ".gemini/settings.json",
            {"AfterAgent": _COMMAND | {"timeout": 1000 * TIME_LIMIT}, "SessionStart": _COMMAND},
            refusal={"decision": "deny"},
        ),
        Agent(
            "copilot",
            ".github/hooks/reflexion.json",
            {"agentStop": _COMMAND | {"timeoutSec": TIME_LIMIT}, "sessionStart": _COMMAND},
            nested=False,
            tells_person=False,
            advice="The cloud agent needs pytest-reflexion installed by its set-up steps.",
        ),
    )
}


@dataclass(frozen=True)
class Call:
    """One call of a hook. Any agent's fields are read, since they load each other's settings."""

    event: str  # "start", "message", "stop", or "other"
    session: str
    folders: list[str]
    message: str | None
    continued: bool  # a hook has already sent the agent back in this turn

    def workplace(self) -> Path | None:
        """The agent may have wandered out of the project, or have several open."""
        here, named = Path.cwd().resolve(), [Path(folder).resolve() for folder in self.folders]
        named.sort(key=lambda folder: not here.is_relative_to(folder))
        for folder in (*named, Path(os.environ.get("CLAUDE_PROJECT_DIR", here))):
            root = find_root(folder)
            if folder.is_dir() and ((root / ".git").exists() or (root / FOLDER).exists()):
                return folder
        return None

    @classmethod
    def parse(cls, content: bytes) -> "Call":
        try:
            fields = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise UserError(f"the hook's input is not JSON ({error}).") from error
        if not isinstance(fields, dict):
            raise UserError("the hook's input is not a JSON object.")

        def text(*names: str) -> str | None:
            return next((fields[n] for n in names if isinstance(fields.get(n), str)), None)

        roots = fields.get("workspace_roots")
        folders = [text("cwd"), *(roots if isinstance(roots, list) else [])]
        return cls(
            _event(fields),
            f"{text('conversation_id', 'session_id', 'sessionId')} {text('agent_id')}",
            [folder for folder in folders if isinstance(folder, str) and "\0" not in folder],
            text("last_assistant_message", "prompt_response", "text"),
            bool(fields.get("stop_hook_active") or fields.get("loop_count")),
        )


def _event(fields: dict[str, Any]) -> str:
    # Copilot does not name the event.
    name = str(fields.get("hook_event_name") or ("sessionStart" if "source" in fields else "stop"))
    if name.lower() in ("stop", "subagentstop", "afteragent", "agentstop"):
        return "stop" if fields.get("status", "completed") == "completed" else "other"
    return {"sessionstart": "start", "afteragentresponse": "message"}.get(name.lower(), "other")
