"""The `reflexion` command. Each subcommand's code is imported only when it is run."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from pytest_reflexion.cli.parser import build
from pytest_reflexion.errors import UserError


def main(argv: Sequence[str] | None = None) -> int:
    options: argparse.Namespace = build().parse_args(argv)
    module, _, function = options.action.partition(":")
    try:
        status: int = getattr(importlib.import_module(f"{__name__}.{module}"), function)(options)
    except (UserError, OSError) as error:
        print(f"reflexion: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
