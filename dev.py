"""Set up `.venv` on first use, then: `tour`, `test [PYTEST ARGS]`, or any tool that is in it."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
BIN = HOME / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")
TASKS = {"tour": [PYTHON, "examples/tour.py"], "test": [PYTHON, "-m", "pytest", "-n", "auto"]}


def set_up() -> None:
    stamp = HOME / hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not stamp.exists():
        print("Installing into .venv ...", flush=True)
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
        install = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[dev]"]
        if subprocess.call(install):
            sys.exit("The install failed: see pip's message above.")
        stamp.touch()


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("pytest-reflexion needs Python 3.11 or newer.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up()
    name, *args = sys.argv[1:]
    sys.exit(subprocess.call([*TASKS.get(name, [str(BIN / name)]), *args], cwd=ROOT))
