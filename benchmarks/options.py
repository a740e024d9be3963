"""Types of the options that several benchmarks take."""

import argparse
import shutil
from pathlib import Path


def executable(name: str) -> Path:
    """Find a program. Links are not resolved, since a venv's Python is one."""
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"{name} is not an executable")


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number
