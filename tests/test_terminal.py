"""Help, colour and progress."""

import argparse
import io
import os
import subprocess
import sys
from contextlib import suppress

import pytest

from pytest_reflexion.cli.parser import build
from pytest_reflexion.progress import Display, Step
from tests.run.helpers import configure


def commands(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                yield from commands(inner)


@pytest.mark.parametrize("parser", list(commands(build())), ids=lambda parser: parser.prog)
def test_help_explains_the_command_and_each_argument(parser):
    assert parser.description in " ".join(parser.format_help().split())
    arguments = [a for a in parser._actions if not isinstance(a, argparse._SubParsersAction)]
    assert [argument.dest for argument in arguments if not argument.help] == []


def test_the_bare_command_and_the_version(empty):
    assert "verify" in empty.cli().output
    assert empty.cli("--version").output.startswith("pytest-reflexion 0.")


@pytest.mark.parametrize(
    ("variables", "coloured"),
    [
        ({}, False),
        ({"FORCE_COLOR": 1}, True),
        ({"FORCE_COLOR": 1, "NO_COLOR": 1}, False),
        ({"PY_COLORS": 1, "NO_COLOR": 1}, True),
    ],
)
def test_colour_is_pytests(project, variables, coloured):
    own, _, ours = project.gate(env=variables).output.partition("passed")
    assert ("\x1b[" in own) is coloured
    assert ("\x1b[32;1m==" in ours) is coloured
    assert ("\x1b[32;1m==" in project.cli("verify", env=variables).output) is coloured


def test_colour_follows_the_option_with_no_summary_too(project):
    assert "\x1b[32;1m==" in project.gate("--color=yes", "--no-summary").output


def test_a_log_gets_a_line_now_and_then():
    log = io.StringIO()
    with Display(log) as display:
        for seconds in range(1, 100):
            display.show(Step("waiting for mypy", seconds))
    assert log.getvalue().splitlines() == [f"reflexion: waiting for mypy ({n} s)" for n in (10, 70)]


@pytest.mark.skipif(sys.platform == "win32", reason="it takes a pseudo-terminal")
def test_a_terminal_sees_what_takes_long_and_then_the_line_is_wiped(project):
    configure(project, 'commands = { build = "sleep 1.5" }')
    ours, theirs = os.openpty()
    seen = b""
    with subprocess.Popen(["pytest", "--reflexion"], cwd=project.root, stdout=theirs):
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # noqa: PTH123
            while chunk := terminal.read(4096):
                seen += chunk
    line = b"reflexion: running the command 'build' (1 s)"
    assert b"\r" + line in seen
    assert b" " * len(line) + b"\r" in seen.partition(line)[2]
