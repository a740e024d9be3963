import json

import pytest

from pytest_reflexion.agents.dialects import AGENTS
from pytest_reflexion.cli.parser import team
from tests.agents.calls import Agent, Answer

STOP_ENTRIES = {
    "claude": (".claude/settings.json", "Stop", {"type": "command", "timeout": 600}),
    "codex": (".codex/hooks.json", "Stop", {"type": "command", "timeout": 600}),
    "cursor": (".cursor/hooks.json", "stop", {"timeout": 600, "loop_limit": 3}),
    "gemini": (".gemini/settings.json", "AfterAgent", {"type": "command", "timeout": 600000}),
    "copilot": (
        ".github/hooks/reflexion.json",
        "agentStop",
        {"type": "command", "timeoutSec": 600},
    ),
}


def test_the_parser_lists_every_agent():
    assert tuple(AGENTS) == team.AGENTS


@pytest.mark.parametrize("name", STOP_ENTRIES)
def test_it_adds_the_hook_once_and_loses_nothing(project, name):
    path, event, fields = STOP_ENTRIES[name]
    theirs = {"note": "é", "hooks": {event: [{"command": "mine"}], "Other": []}}
    project.write({path: json.dumps(theirs), "AGENTS.md": "# Ours\n\nBe kind."})
    assert project.cli("init", name).status == 0
    written = project.read(path), project.read("AGENTS.md")
    assert "already" in project.cli("init", name).output
    assert (project.read(path), project.read("AGENTS.md")) == written

    settings = json.loads(written[0])
    mine, ours = settings["hooks"][event]
    assert (mine, settings["note"], settings["hooks"]["Other"]) == ({"command": "mine"}, "é", [])
    entry = ours if settings.get("version") == 1 else ours["hooks"][0]
    command = entry.pop("command")
    assert entry == fields
    assert project.run("sh", "-c", command, stdin=b"{}").output == "{}\n"
    assert written[1].startswith("# Ours\n\nBe kind.\n\n")
    assert "ask the user" in written[1]


def test_its_own_edits_are_not_the_agents(project):
    project.cli("init", "codex")
    assert Agent("codex", project).stop("Hello.") == Answer(None, "")
    assert not (project.root / ".reflexion/evidence.json").exists()


def test_a_missing_command_does_not_block_gemini_which_is_told_of_the_instructions(project):
    project.cli("init", "gemini")
    settings = json.loads(project.read(".gemini/settings.json"))
    command = settings["hooks"]["AfterAgent"][0]["hooks"][0]["command"]
    assert project.run("/bin/sh", "-c", command, env={"PATH": project.root}).status == 1
    assert settings["context"]["fileName"] == ["GEMINI.md", "AGENTS.md"]


def test_files_keep_their_form(project):
    project.write(
        {".claude/settings.json": b'\xef\xbb\xbf{\r\n\t"a": 1\r\n}', "CLAUDE.md": b"Hi\r\n"}
    )
    project.cli("init", "claude")
    assert project.read(".claude/settings.json").startswith('\ufeff{\r\n\t"a": 1,\r\n\t"hooks"')
    assert project.read("CLAUDE.md") == "Hi\r\n\r\n@AGENTS.md\r\n"


@pytest.mark.parametrize(
    "text", ["{ // mine\n}", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"a": 1, "a": 2}']
)
def test_settings_that_it_could_harm_are_left_alone(project, text):
    project.write({".claude/settings.json": text})
    run = project.cli("init", "claude")
    assert (run.status, "Nothing was changed" in run.output) == (1, True)
    assert project.read(".claude/settings.json") == text
    assert not (project.root / "AGENTS.md").exists()


def test_the_teams_settings_reach_the_instructions_and_the_workflow(project):
    project.append("pyproject.toml", """suite = "-m 'not e2e'"\nbase_branches = ["main", "v/*"]""")
    project.cli("init", "claude")
    project.cli("init", "github")
    assert "Run `pytest --reflexion -m 'not e2e'`" in project.read("AGENTS.md")
    assert 'branches: ["main", "v/*"]' in project.read(".github/workflows/reflexion.yml")
