"""Each agent's documented input, sent to the hook as a process."""

import json
import subprocess
import sys
from dataclasses import dataclass

from tests.project import Project

# The keys that each agent admits in an answer.
KEYS = dict.fromkeys(
    ["claude", "codex", "gemini"], frozenset({"decision", "reason", "systemMessage"})
)
KEYS |= {"cursor": {"followup_message"}, "copilot": {"decision", "reason"}}


@dataclass
class Answer:
    reason: str | None
    to_person: str


@dataclass
class Agent:
    name: str
    project: Project
    continued: int = 0

    def send(self, payload, *options):
        done = subprocess.run(
            [sys.executable, "-m", "pytest_reflexion", "hook", self.name, *options],
            input=payload if isinstance(payload, bytes) else json.dumps(payload).encode(),
            cwd=self.project.root,
            capture_output=True,
            timeout=120,
        )
        answer = json.loads(done.stdout)
        assert done.returncode == 0
        assert answer.keys() <= KEYS[self.name]
        reason = answer.get("reason") or answer.get("followup_message")
        if reason and self.name != "cursor":
            assert answer["decision"] == ("deny" if self.name == "gemini" else "block")
        return Answer(reason, answer.get("systemMessage", done.stderr.decode()))

    def start(self, source="startup"):
        named = {"cursor": {"hook_event_name": "sessionStart"}, "copilot": {}}
        event = named.get(self.name, {"hook_event_name": "SessionStart"})
        assert self.send(self._common() | event | {"source": source}) == Answer(None, "")

    def stop(self, message, *options):
        common, active = self._common(), {"stop_hook_active": bool(self.continued)}
        if self.name == "cursor":
            self.send(common | {"hook_event_name": "afterAgentResponse", "text": message})
        stop = {"hook_event_name": "Stop", "last_assistant_message": message} | active
        own = {
            "claude": stop | {"permission_mode": "default", "background_tasks": []},
            "codex": stop | {"turn_id": "1", "model": "m", "transcript_path": None},
            "cursor": {
                "hook_event_name": "stop",
                "status": "completed",
                "loop_count": self.continued,
            },
            "gemini": {"hook_event_name": "AfterAgent", "prompt_response": message} | active,
            "copilot": {"stopReason": "end_turn", "timestamp": 1} | active,
        }[self.name]
        answer = self.send(common | own, *options)
        self.continued = self.continued + 1 if answer.reason else 0
        return answer

    def _common(self):
        root = str(self.project.root)
        return {
            "cursor": {"conversation_id": "c", "generation_id": "g", "workspace_roots": [root]},
            "copilot": {"sessionId": "s", "cwd": root, "transcriptPath": "t.jsonl"},
            "codex": {"session_id": "s", "cwd": f"{root}/calc"},
        }.get(self.name, {"session_id": "s", "cwd": root, "transcript_path": "t.jsonl"})
