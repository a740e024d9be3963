"""Every subcommand and its options. Nothing here imports the code that runs them."""

import argparse
import importlib

_TOPICS = ("gate", "team", "task", "memory", "repair")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib import metadata  # slow to import

        print(f"pytest-reflexion {metadata.version('pytest-reflexion')}")
        parser.exit()


def build(command: str = "") -> argparse.ArgumentParser:
    """No further than is needed to parse `command`: the quick ones come first."""
    parser = argparse.ArgumentParser(
        prog="reflexion",
        description="Work with the evidence and the memory that `pytest --reflexion` keeps.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for topic in _TOPICS:
        importlib.import_module(f"{__name__}.{topic}").declare(commands)
        if command in commands.choices:
            break
    return parser
