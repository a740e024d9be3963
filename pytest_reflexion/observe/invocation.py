"""Sort pytest's command line by what each argument does to the choice of tests."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

# Options with the number of values that each takes.
_NARROWING: dict[str, Any] = {
    **dict.fromkeys(["-k", "-m", "--deselect", "--ignore", "--ignore-glob"], None),
    **dict.fromkeys(["--lf", "--last-failed", "--sw", "--stepwise", "--stepwise-skip"], 0),
    **dict.fromkeys(["--noconftest", "--setup-only", "--setup-plan"], 0),
}
# These change how tests are run and reported, never which. Our own runs leave them out.
_HARMLESS: dict[str, Any] = {
    **dict.fromkeys(["-q", "-v", "-s", "-x", "-l", "--quiet", "--verbose", "--exitfirst"], 0),
    **dict.fromkeys(["--no-header", "--no-summary", "--ff", "--nf", "--pdb", "--trace"], 0),
    **dict.fromkeys(["--no-cov", "--cov-branch", "--cov-append", "--strict-markers"], 0),
    **dict.fromkeys(["--reflexion", "--reflexion-report-only", "--cache-clear"], 0),
    **dict.fromkeys(["-r", "-n", "--numprocesses", "--dist", "--tb", "--color", "--maxfail"], None),
    **dict.fromkeys(["--junitxml", "--junit-xml", "--html", "--report-log", "--log-file"], None),
    **dict.fromkeys(["--cov-report", "--cov-config", "--cov-fail-under", "--cov-context"], None),
    **dict.fromkeys(["--durations", "--basetemp", "--capture", "--reflexion-base"], None),
    **{"--reflexion-shard": None, "--reflexion-compact": 0, "--reflexion-in-turn": 0},
    "--cov": "?",
}
_OVERRIDES = ("-o", "--override-ini", "--confcutdir", "--rootdir", "-c", "--config-file")
_COLLECTORS = ("no:doctest", "no:unittest", "no:python")


@dataclass(frozen=True)
class Invocation:
    narrowing: list[str]  # options that leave tests out, with their values
    others: list[str]  # paths, and options that we know nothing about

    def options(self, paths: Sequence[str]) -> list[str]:
        return [arg for arg in self.others if arg not in paths]

    @property
    def overrides_settings(self) -> bool:
        return any(arg.startswith(_OVERRIDES) or arg.endswith(_COLLECTORS) for arg in self.others)

    @property
    def names_tests(self) -> bool:
        return any("::" in arg and arg[0] != "-" and ".py" in arg for arg in self.others)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def parse(args: Sequence[str]) -> Invocation:
    narrowing: list[str] = []

    class Note(argparse.Action):
        def __call__(self, _: Any, __: Any, value: Any, option: str | None = None) -> None:
            if option in _NARROWING:
                narrowing.extend([option, value] if isinstance(value, str) else [option])

    parser = _Parser(add_help=False, allow_abbrev=False)
    for option, values in (_NARROWING | _HARMLESS).items():
        parser.add_argument(option, nargs=values, action=Note)
    try:
        return Invocation(narrowing, parser.parse_known_args(args)[1])
    except ValueError:
        return Invocation([], list(args))  # then every argument is treated as unknown
