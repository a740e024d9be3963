"""The `reflexion` command. Each subcommand's code is imported only when it is run."""

import argparse
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000)  # most of a command's short life is imports, which leave no garbage
    sys.setswitchinterval(0.0005)  # so that a thread which waits for git is not held up by them
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that our children end with us
    try:
        status = _run(_parse(list(sys.argv[1:] if argv is None else argv)))
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        from pytest_reflexion.cli.context import apologise

        apologise(error)
        return 1
    except KeyboardInterrupt:
        return 130
    gc.freeze()  # nor need the exit look for any
    return status


def _parse(args: list[str]) -> argparse.Namespace:
    from pytest_reflexion.cli.parser import build

    try:
        return build(*args[:1]).parse_args(args or ["--help"])
    except SystemExit as error:
        if error.code and args[:1] == ["hook"]:  # an agent would take argparse's 2 for a block
            print("{}")
            raise SystemExit(0) from error
        raise


def _run(options: argparse.Namespace) -> int:
    from pytest_reflexion.change.module import FRAMES

    sys.setrecursionlimit(FRAMES)
    module, _, function = options.action.partition(":")
    status: int = getattr(importlib.import_module(f"{__name__}.{module}"), function)(options)
    return status
