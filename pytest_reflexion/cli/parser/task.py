"""The commands of the task protocol."""

import argparse

from pytest_reflexion.cli.parser.shared import Commands, add, json_option

TASK_TYPES = ("bugfix", "feature", "refactor", "test", "docs", "chore", "typo")


def declare(commands: Commands) -> None:
    begin = add(
        commands, "begin", "begin:begin", "record a task, and score how well it is understood"
    )
    begin.add_argument("text", metavar="TASK", help="what was asked for")
    amend = add(commands, "amend", "begin:amend", "add to the open task, and score it again")
    for command in (begin, amend):
        command.epilog = "Exits 0 for go, 3 for laying out the options, and 4 for stop and ask."
        _task_options(command)

    done = add(commands, "done", "done:main", "report on the task, and close it if it is complete")
    done.add_argument("--abandon", action="store_true", help="give it up, and count it as failed")

    stats = add(commands, "stats", "stats:main", "show how the work has gone, by week and type")
    stats.add_argument("--compare", nargs=2, metavar=("A", "B"), help="two workflows, by label")
    stats.add_argument(
        "--export",
        nargs="?",
        const="",
        metavar="FILE",
        help="write a line for each task (default: in .reflexion/; - for stdout)",
    )
    json_option(begin, amend, done, stats)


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
