"""The commands that use a model."""

import argparse
import os
from pathlib import Path

from pytest_reflexion.cli.parser.shared import Commands, add, json_option, positive


def declare(commands: Commands) -> None:
    fix = add(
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
            f"--{name}", type=positive, default=default, metavar=metavar, help=described
        )
    _model_options(fix, most_tokens=None)

    reflect = add(commands, "reflect", "reflect:main", "have a model explain stored failures")
    reflect.add_argument(
        "ids", nargs="*", metavar="ID", help="by default, all that lack an explanation"
    )
    _model_options(reflect, most_tokens=20_000)
    json_option(fix, reflect)


def _model_options(command: argparse.ArgumentParser, most_tokens: int | None) -> None:
    option = command.add_argument_group("the model").add_argument
    for name, purpose in (
        ("model", "acts"),
        ("reflect-model", "reflects, and acts once the other stalls"),
    ):
        variable = f"REFLEXION_{name.upper().replace('-', '_')}"
        option(
            f"--{name}",
            default=os.environ.get(variable),
            metavar="NAME",
            help=f"{purpose} (${variable})",
        )
    option("--base-url", metavar="URL", help="an OpenAI-compatible endpoint ($REFLEXION_BASE_URL)")
    option(
        "--api-key-env",
        metavar="NAME",
        help="the variable that holds its key, if not REFLEXION_API_KEY",
    )
    option(
        "--price",
        action="append",
        default=[],
        metavar="MODEL=IN,OUT[,CACHED]",
        help="of a million tokens",
    )
    limit = f"in all (default: {most_tokens or 'no limit'})"
    option("--max-tokens", type=positive, default=most_tokens, metavar="N", help=limit)
    option("--max-cost", type=_amount, metavar="SUM", help="in all, in the currency of --price")
    option("--reply-tokens", type=positive, metavar="N", help="for one reply")
    option("--temperature", type=_amount, metavar="T", help="by default, the endpoint's own")
    option("--rpm", type=positive, metavar="N", help="requests a minute, retries included")
    option(
        "--timeout",
        type=positive,
        default=300,
        metavar="SECONDS",
        help="for a request (default: 300)",
    )
    option("--dry-run", action="store_true", help="show what would be sent first, and send nothing")


def _amount(text: str) -> float:
    if not 0 <= float(text) < 1e9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return float(text)
