"""A throw-away project in a real git repository, judged by real pytest."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from pytest_reflexion.bundle import Bundle

CALC = {
    ".gitignore": "__pycache__/\n",
    # mypy takes seconds on a cold cache, so only the tests about it switch it on.
    "pyproject.toml": """
        [tool.pytest.ini_options]
        pythonpath = ["."]

        [tool.reflexion]
        types = false
    """,
    "calc/__init__.py": "",
    "calc/core.py": """
        def add(a, b):
            return a + b


        def offset(page, size):
            return (page - 1) * size
    """,
    "tests/test_core.py": """
        from calc.core import add, offset


        def test_add():
            assert add(2, 3) == 5


        def test_offset():
            assert offset(3, 10) == 20
    """,
}
USERS_VARIABLES = dict(os.environ)  # pip's settings, before the tests' isolation hides them


def pip(python, *args):
    subprocess.run([python, "-m", "pip", "-q", *args], check=True, env=USERS_VARIABLES)


@dataclass
class Run:
    status: int
    output: str
    bundle: dict | None

    @property
    def blocking(self):
        return [f for f in self.bundle["flags"] if f["severity"] == "block" and not f["waived"]]

    @property
    def rules(self):
        """The rules that block, in order."""
        return [flag["rule"] for flag in self.blocking]

    @property
    def warnings(self):
        return [flag["rule"] for flag in self.bundle["flags"] if flag["severity"] == "warn"]

    def flag(self, rule):
        (found,) = [flag for flag in self.bundle["flags"] if flag["rule"] == rule]
        return found

    def hints(self, kind):
        hints = [hint for failure in self.bundle["failures"] for hint in failure["hints"]]
        return list(dict.fromkeys(hint["text"] for hint in hints if hint["kind"] == kind))

    def assert_complete(self):
        assert self.bundle and self.bundle["verdict"] == "complete", self.output
        assert self.status == 0, self.output

    def assert_blocked(self, *rules):
        assert self.bundle and self.rules == list(rules), self.output
        assert self.bundle["verdict"] == "blocked"
        assert self.status != 0


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else _dedented(text).encode())

    def append(self, name, text):
        self.write({name: (self.read(name) + "\n\n" + _dedented(text)).encode()})

    def edit(self, name, old, new):
        content = (self.root / name).read_bytes()
        assert content.count(old.encode()) == 1, f"{old!r} must occur once in {name}"
        self.write({name: content.replace(old.encode(), new.encode())})

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def begin(self, files=None):
        """Commit `files` on main as the base, and switch to a branch."""
        self.write(files or {})
        if (self.root / ".git").exists():
            self.git("checkout", "-qB", "main")
        else:
            self.git("init", "-qb", "main")
        self.commit("Base")
        self.git("checkout", "-qB", "work")
        return self

    def run(self, *command, env=None, cwd=".", stdin=b""):
        # Not pytester.run, which puts the project on PYTHONPATH and so hides faults in imports.
        done = subprocess.run(
            [str(part) for part in command],
            cwd=self.root / cwd,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=180,
        )
        output = done.stdout.decode(errors="replace")
        file = self.root / ".reflexion/evidence.json"
        try:
            bundle = json.loads(file.read_bytes())
        except (OSError, ValueError):
            bundle = None
        return Run(done.returncode, output, bundle)

    def pytest(self, *args, **options):
        return self.run(sys.executable, "-m", "pytest", "-q", *args, **options)

    def gate(self, *args, **options):
        run = self.pytest("--reflexion", *args, **options)
        assert "INTERNALERROR" not in run.output, run.output
        if run.bundle and "reflexion: " + run.bundle.get("verdict", "?").upper() in run.output:
            assert Bundle.model_validate(run.bundle).model_dump().keys() == run.bundle.keys()
        return run

    def cli(self, *args, **options):
        run = self.run(sys.executable, "-m", "pytest_reflexion", *args, **options)
        assert "Traceback" not in run.output, run.output
        return run


def _dedented(text):
    return textwrap.dedent(text).lstrip("\n").rstrip(" ")
