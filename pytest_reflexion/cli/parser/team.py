"""The commands for agents and CI."""

from pathlib import Path

from pytest_reflexion.cli.parser.shared import Commands, add, base_option, json_option, positive

AGENTS = ("claude", "codex", "cursor", "gemini", "copilot")


def declare(commands: Commands) -> None:
    init = add(commands, "init", "init:main", "set up an agent's stop hook, or a CI job")
    init.add_argument("target", choices=[*AGENTS, "github", "gitlab"], help="what to set up")

    hook = add(commands, "hook", "hook:main", "answer an agent that wants to stop; it reads stdin")
    hook.add_argument("agent", choices=AGENTS, help="whose format to answer in")
    hook.add_argument(
        "--timeout",
        type=positive,
        default=540,
        metavar="SECONDS",
        help="how long the gate may take (default: %(default)s); keep it below the agent's limit",
    )

    claim = add(commands, "claim", "claim:main", "hold a final message against the evidence")
    claim.add_argument(
        "text", nargs="+", metavar="TEXT", help="the text, or - to read it from stdin"
    )
    json_option(claim)

    report = add(commands, "report", "report:main", "write the last run for people, or for CI")
    report.add_argument(
        "--format",
        choices=["markdown", "html", "sarif", "gitlab", "json"],
        help="by default, as FILE's suffix says, or markdown",
    )
    report.add_argument("-o", "--output", type=Path, metavar="FILE", help="in place of stdout")

    merge = add(commands, "merge", "merge:main", "judge a suite that ran in parts")
    merge.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="written by pytest --reflexion-shard"
    )
    merge.add_argument("--parts", type=positive, metavar="N", help="block if there are fewer")

    base = add(commands, "base", "base:main", "name the commit that the change is judged against")
    base.add_argument("--fetch", action="store_true", help="fetch it, if this clone lacks it")
    base_option(claim, merge, base)
