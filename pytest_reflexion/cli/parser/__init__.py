"""Every subcommand and its options. Nothing here imports the code that runs them."""

import argparse

from pytest_reflexion.cli.parser import gate, memory, repair, task, team


def build() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reflexion",
        description="Work with the evidence and the memory that `pytest --reflexion` keeps.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for topic in (gate, team, task, memory, repair):
        topic.declare(commands)
    return parser
