"""The `reflexion` command. Each subcommand's code is imported only when it is run."""

import argparse
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from pytest_reflexion.change import syntax
from pytest_reflexion.cli.parser import build
from pytest_reflexion.state import State, find_root


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000)  # most of a command's short life is imports, which leave no garbage
    sys.setswitchinterval(0.0005)  # so that a thread which waits for git is not held up by them
    sys.setrecursionlimit(syntax.FRAMES)
    options = _parse(list(sys.argv[1:] if argv is None else argv))
    module, _, function = options.action.partition(":")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that our children end with us
    try:
        status: int = getattr(importlib.import_module(f"{__name__}.{module}"), function)(options)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        from pytest_reflexion import apology
        from pytest_reflexion.report.view import plain

        said = apology.for_fault(error, State(find_root(Path.cwd())))
        print(plain(f"reflexion: {said}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    gc.freeze()  # nor need the exit look for any
    return status


def _parse(args: list[str]) -> argparse.Namespace:
    try:
        return build(*args[:1]).parse_args(args or ["--help"])
    except SystemExit as error:
        if error.code and args[:1] == ["hook"]:  # an agent would take argparse's 2 for a block
            print("{}")
            raise SystemExit(0) from error
        raise
