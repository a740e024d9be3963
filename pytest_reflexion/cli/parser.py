"""Every subcommand and its options."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

AGENTS = ("claude", "codex", "cursor", "gemini", "copilot")

TASK_TYPES = ("bugfix", "feature", "refactor", "test", "docs", "chore", "typo")

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def build() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reflexion",
        description="Work with the evidence and the memory that `pytest --reflexion` keeps.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _gate_commands(commands)
    _team_commands(commands)
    _task_commands(commands)
    _memory_commands(commands)
    _repair_commands(commands)
    return parser


def _add(commands: "Commands", name: str, action: str, purpose: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
    )
    parser.set_defaults(action=action)
    return parser


def _base_option(*commands: argparse.ArgumentParser) -> None:
    for command in commands:
        command.add_argument(
            "--base",
            "--reflexion-base",
            metavar="REF",
            help="the base, in place of the one that would be found",
        )


def _json_option(*commands: argparse.ArgumentParser) -> None:
    for command in commands:
        command.add_argument("--json", action="store_true", help="answer in JSON")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _gate_commands(commands: "Commands") -> None:
    verify = _add(
        commands, "verify", "verify:main", "exit 0 only if this very tree was judged complete"
    )
    verify.add_argument(
        "--run", action="store_true", help="run pytest first if the evidence is missing or stale"
    )
    verify.add_argument(
        "--no-new-waivers", action="store_true", help="also fail if the change adds a waiver"
    )
    baseline = _add(
        commands,
        "baseline",
        "baseline:main",
        "measure the base's coverage, so that runs can show the change from it",
    )
    _base_option(verify, baseline)

    waive = _add(commands, "waive", "waive:main", "accept flags as intended; list or prune waivers")
    waive.add_argument("ids", nargs="*", metavar="ID", help="flags of the last run")
    waive.add_argument("--reason", metavar="TEXT", help="why this is right; reviewers will read it")
    mode = waive.add_mutually_exclusive_group()
    mode.add_argument("--all", action="store_true", help="every flag that blocks and can be waived")
    mode.add_argument("--list", action="store_true", help="show the waivers, and which are spent")
    mode.add_argument("--prune", action="store_true", help="delete the waivers that are spent")

    explain = _add(commands, "explain", "explain:main", "print a rule's page, or list the rules")
    explain.add_argument("rule", nargs="?", metavar="RULE", help="a rule's name, or a flag's id")


def _team_commands(commands: "Commands") -> None:
    init = _add(commands, "init", "init:main", "set up an agent's stop hook, or a CI job")
    init.add_argument("target", choices=[*AGENTS, "github", "gitlab"], help="what to set up")

    hook = _add(commands, "hook", "hook:main", "answer an agent that wants to stop; it reads stdin")
    hook.add_argument("agent", choices=AGENTS, help="whose format to answer in")
    hook.add_argument(
        "--timeout",
        type=_positive,
        default=540,
        metavar="SECONDS",
        help="how long the gate may take (default: %(default)s); keep it below the agent's limit",
    )

    claim = _add(commands, "claim", "claim:main", "hold a final message against the evidence")
    claim.add_argument(
        "text", nargs="+", metavar="TEXT", help="the text, or - to read it from stdin"
    )
    _json_option(claim)

    report = _add(commands, "report", "report:main", "write the last run for people, or for CI")
    report.add_argument(
        "--format",
        choices=["markdown", "html", "sarif", "gitlab", "json"],
        help="by default, as FILE's suffix says, or markdown",
    )
    report.add_argument("-o", "--output", type=Path, metavar="FILE", help="in place of stdout")

    merge = _add(commands, "merge", "merge:main", "judge a suite that ran in parts")
    merge.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="written by pytest --reflexion-shard"
    )
    merge.add_argument("--parts", type=_positive, metavar="N", help="block if there are fewer")

    base = _add(commands, "base", "base:main", "name the commit that the change is judged against")
    base.add_argument("--fetch", action="store_true", help="fetch it, if this clone lacks it")
    _base_option(claim, merge, base)


def _task_commands(commands: "Commands") -> None:
    begin = _add(
        commands, "begin", "begin:begin", "record a task, and score how well it is understood"
    )
    begin.add_argument("text", metavar="TASK", help="what was asked for")
    amend = _add(commands, "amend", "begin:amend", "add to the open task, and score it again")
    for command in (begin, amend):
        command.epilog = "Exits 0 for go, 3 for laying out the options, and 4 for stop and ask."
        _task_options(command)

    done = _add(commands, "done", "done:main", "report on the task, and close it if it is complete")
    done.add_argument("--abandon", action="store_true", help="give it up, and count it as failed")

    stats = _add(commands, "stats", "stats:main", "show how the work has gone, by week and type")
    stats.add_argument("--compare", nargs=2, metavar=("A", "B"), help="two workflows, by label")
    stats.add_argument(
        "--export",
        nargs="?",
        const="",
        metavar="FILE",
        help="write a line for each task (default: in .reflexion/; - for stdout)",
    )
    _json_option(begin, amend, done, stats)


def _task_options(command: argparse.ArgumentParser) -> None:
    task = command.add_argument_group("the task")
    task.add_argument(
        "--type", type=_task_type, choices=TASK_TYPES, help="decides which checks apply"
    )
    task.add_argument(
        "--complexity",
        choices=["simple", "medium", "complex"],
        help="decides the depth of `done`, and the budget",
    )
    task.add_argument("--workflow", metavar="LABEL", help="for comparing two ways of working")
    for name, metavar, purpose in (
        ("require", "TEXT", "a requirement"),
        ("assume", "TEXT", "an assumption"),
        ("question", "TEXT", "an open question"),
        ("file", "PATH", "a file concerned, to look up in the memory"),
        ("integration", "NODEID", "a test that counts as an integration test"),
    ):
        task.add_argument(f"--{name}", action="append", default=[], metavar=metavar, help=purpose)

    checks = command.add_argument_group(
        "confidence", "Each names a file, symbol, test, commit or link."
    )
    for name, purpose in (
        ("unique", "where you looked for something like it (25)"),
        ("fits", "where it fits the architecture (25)"),
        ("docs", "the official docs that you read (20)"),
        ("example", "a working reference (15)"),
        ("root-cause", "what goes wrong, and where (15)"),
    ):
        checks.add_argument(f"--{name}", metavar="REF", help=purpose)
    checks.add_argument("--by", metavar="NAME", help="who assesses; the lowest score decides")

    later = command.add_argument_group("as answers come in")
    for name, names, purpose in (
        ("answer", ("Q1", "TEXT"), "answer a question"),
        ("check", ("A1", "TEXT"), "say how an assumption was checked"),
        ("test", ("R1", "NODEID"), "claim a requirement with a test"),
        ("changed", ("R1", "PATH"), "claim it with a changed file, for docs and the like"),
        ("drop", ("ID", "REASON"), "take an item out; the report will say so"),
    ):
        later.add_argument(
            f"--{name}", nargs=2, action="append", default=[], metavar=names, help=purpose
        )


def _task_type(text: str) -> str:
    return {"bug": "bugfix", "fix": "bugfix", "bug-fix": "bugfix", "bug_fix": "bugfix"}.get(
        text, text
    )


def _repair_commands(commands: "Commands") -> None:
    fix = _add(
        commands, "fix", "fix:main", "repair failing tests in a scratch tree, and print the patch"
    )
    fix.epilog = "The model's code is run on this machine, with your rights. "
    fix.epilog += "Exits 0 only if the gate accepts the patch."
    fix.add_argument(
        "tests", nargs="*", metavar="TESTS", help="files, folders or ids; by default, all that fail"
    )
    fix.add_argument(
        "--task", metavar="TEXT", help="what is wanted, in words; by default, the open task"
    )
    fix.add_argument(
        "--tasks", type=Path, metavar="FILE", help='JSON Lines of {"task": ..., "tests": [...]}'
    )
    fix.add_argument("--apply", action="store_true", help="apply the patch, if it is complete")
    for name, default, metavar, purpose in (
        ("attempts", 6, "N", "for each job"),
        ("jobs", 4, "N", "jobs that are worked on at once"),
        ("context", 6000, "TOKENS", "of source in a prompt"),
        ("test-timeout", 600, "SECONDS", "for each run of the tests"),
    ):
        described = f"{purpose} (default: {default})"
        fix.add_argument(
            f"--{name}", type=_positive, default=default, metavar=metavar, help=described
        )
    _model_options(fix, most_tokens=None)

    reflect = _add(commands, "reflect", "reflect:main", "have a model explain stored failures")
    reflect.add_argument(
        "ids", nargs="*", metavar="ID", help="by default, all that lack an explanation"
    )
    _model_options(reflect, most_tokens=20_000)
    _json_option(fix, reflect)


def _model_options(command: argparse.ArgumentParser, most_tokens: int | None) -> None:
    add = command.add_argument_group("the model").add_argument
    for name, purpose in (
        ("model", "acts"),
        ("reflect-model", "reflects, and acts once the other stalls"),
    ):
        variable = f"REFLEXION_{name.upper().replace('-', '_')}"
        add(
            f"--{name}",
            default=os.environ.get(variable),
            metavar="NAME",
            help=f"{purpose} (${variable})",
        )
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint ($REFLEXION_BASE_URL)")
    add(
        "--api-key-env",
        metavar="NAME",
        help="the variable that holds its key, if not REFLEXION_API_KEY",
    )
    add(
        "--price",
        action="append",
        default=[],
        metavar="MODEL=IN,OUT[,CACHED]",
        help="of a million tokens",
    )
    limit = f"in all (default: {most_tokens or 'no limit'})"
    add("--max-tokens", type=_positive, default=most_tokens, metavar="N", help=limit)
    add("--max-cost", type=_amount, metavar="SUM", help="in all, in the currency of --price")
    add("--reply-tokens", type=_positive, metavar="N", help="for one reply")
    add("--temperature", type=_amount, metavar="T", help="by default, the endpoint's own")
    add("--rpm", type=_positive, metavar="N", help="requests a minute, retries included")
    add(
        "--timeout",
        type=_positive,
        default=300,
        metavar="SECONDS",
        help="for a request (default: 300)",
    )
    add("--dry-run", action="store_true", help="show what would be sent first, and send nothing")


def _amount(text: str) -> float:
    if not 0 <= float(text) < 1e9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return float(text)


def _memory_commands(commands: "Commands") -> None:
    apply = _add(commands, "apply", "apply:main", "show a known fix, and put it in place")
    apply.add_argument("id", metavar="ID", help="the fix, as a hint names it")
    apply.add_argument("--dry-run", action="store_true", help="only say whether it fits")

    note = _add(commands, "note", "memory:note", "add to what is known about a failure")
    note.add_argument(
        "id",
        nargs="?",
        metavar="ID",
        help="a failure, a fix or a test's name; by default, the last run's one failure",
    )
    note.add_argument("--solution", metavar="TEXT", help="how to cure it, in words")
    note.add_argument("--root-cause", metavar="TEXT", help="what was really wrong")
    note.add_argument("--why", metavar="TEXT", help="why it happened, or was missed")
    note.add_argument("--prevention", metavar="TEXT", help="what would keep it from coming back")
    note.add_argument("--lesson", metavar="TEXT", help="what to remember in general")

    memory = _add(commands, "memory", "", "read, edit and share what is remembered")
    inner = memory.add_subparsers(required=True, metavar="COMMAND")
    listing = _add(
        inner, "list", "memory:list_entries", "list the failures that have a fix or a note"
    )
    listing.add_argument("--all", action="store_true", help="and those that have neither")
    show = _add(inner, "show", "memory:show_entry", "show a failure or a fix in full")
    show.add_argument("id", metavar="ID", help="a failure, a fix or a test's name")
    search = _add(inner, "search", "memory:search", "find failures by words, or by a pasted error")
    search.add_argument(
        "text", nargs="+", metavar="TEXT", help="the text, or - to read it from stdin"
    )
    forget = _add(inner, "forget", "memory:forget", "delete failures or fixes")
    forget.add_argument("ids", nargs="+", metavar="ID", help="failures or fixes")
    share = _add(inner, "share", "memory:share", "write fixes to .reflexion-team/, to be committed")
    share.add_argument("ids", nargs="*", metavar="ID", help="failures or fixes")
    share.add_argument("--all", action="store_true", help="every fix and note")
    take = _add(inner, "import", "memory:import_files", "read SuperClaude's JSON Lines files")
    take.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="solutions_learned.jsonl, reflexion.jsonl",
    )
    give = _add(inner, "export", "memory:export_files", "write those files, and one page a mistake")
    give.add_argument(
        "folder", type=Path, metavar="FOLDER", help="where; lines already there are kept"
    )
    own = _add(
        inner, "personal", "memory:switch_personal", "keep your fixes across projects too, as leads"
    )
    own.add_argument("switch", nargs="?", choices=["on", "off"], help="without it, say which it is")
    _json_option(note, *inner.choices.values())
