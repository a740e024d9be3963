"""Every subcommand and its options."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def build() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reflexion",
        description="Work with the evidence and the memory that `pytest --reflexion` keeps.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _gate_commands(commands)
    _memory_commands(commands)
    return parser


def _add(commands: "Commands", name: str, action: str, purpose: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
    )
    parser.set_defaults(action=action)
    return parser


def _gate_commands(commands: "Commands") -> None:
    verify = _add(
        commands, "verify", "verify:main", "exit 0 only if this very tree was judged complete"
    )
    verify.add_argument(
        "--run", action="store_true", help="run pytest first if the evidence is missing or stale"
    )
    baseline = _add(
        commands,
        "baseline",
        "baseline:main",
        "measure the base's coverage, so that runs can show the change from it",
    )
    for command in (verify, baseline):
        command.add_argument(
            "--base",
            "--reflexion-base",
            metavar="REF",
            help="the base, in place of the one that would be found",
        )

    waive = _add(commands, "waive", "waive:main", "accept flags as intended; list or prune waivers")
    waive.add_argument("ids", nargs="*", metavar="ID", help="flags of the last run")
    waive.add_argument("--reason", metavar="TEXT", help="why this is right; reviewers will read it")
    mode = waive.add_mutually_exclusive_group()
    mode.add_argument("--all", action="store_true", help="every flag that blocks and can be waived")
    mode.add_argument("--list", action="store_true", help="show the waivers, and which are spent")
    mode.add_argument("--prune", action="store_true", help="delete the waivers that are spent")

    explain = _add(commands, "explain", "explain:main", "print a rule's page, or list the rules")
    explain.add_argument("rule", nargs="?", metavar="RULE", help="a rule's name, or a flag's id")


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
    for command in (note, *inner.choices.values()):
        command.add_argument("--json", action="store_true", help="answer in JSON")
