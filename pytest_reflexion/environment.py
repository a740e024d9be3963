"""What is installed, and which variables are set: a test's outcome depends on both."""

import os
import re
import sys
from functools import cache
from pathlib import Path

from pytest_reflexion.state import digest

# Set by shells, terminals and runners, anew for each session or job.
_INCIDENTAL = re.compile(
    r"_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|PS\d|TMUX.*|STY|TERM.*|COLORTERM|LS_COLORS"
    r"|(?:SSH|XDG|DBUS|GIT|GITHUB|RUNNER|CI|PYTEST|COVERAGE|REFLEXION|VSCODE|ITERM)_.*"
)


@cache
def packages() -> dict[str, str]:
    """Versions by distribution, from folder names: reading their metadata is far slower."""
    found = {}
    for entry in reversed(sys.path):
        if entry and Path(entry).is_dir():
            for name in os.listdir(entry):  # noqa: PTH208
                if name.endswith(".dist-info"):
                    package, _, version = name.removesuffix(".dist-info").partition("-")
                    found[package.lower().replace("_", "-")] = version
    return found


def packages_stamp() -> str:
    return digest(sys.version, sys.prefix, packages())[:16]


def variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _INCIDENTAL.fullmatch(name)}


def stamp() -> str:
    return digest(packages_stamp(), variables())


def is_in_workspace(root: Path, variable: str) -> bool:
    """A repository that a test builds elsewhere inherits the CI job's variables too."""
    workspace = os.environ.get(variable)
    return not workspace or root.is_relative_to(Path(workspace).resolve())
