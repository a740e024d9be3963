"""Run commands, git and the plugin in one working tree, and read the evidence they leave."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Result = subprocess.CompletedProcess[str]

# These would choose the plugin's base or the tests, or keep every run cold.
_WITHHELD = ("CI_", "GITHUB_", "GITLAB_", "PYTEST_", "PYTHONDONTWRITEBYTECODE")


def output(result: Result) -> str:
    """Describe a command that went wrong, with the end of what it printed."""
    tail = (result.stdout + result.stderr).splitlines()[-40:]
    return "\n".join([f"`{' '.join(result.args)}` exited with {result.returncode}:", *tail])


def blocking(evidence: Json) -> list[Json]:
    return [f for f in evidence["flags"] if f["severity"] == "block" and not f["waived"]]


def describe(flag: Json) -> str:
    place = ":".join(str(part) for part in (flag["path"], flag["line"]) if part)
    return f"{flag['rule']} {place}: {flag['message']}"


@dataclass(frozen=True)
class Checkout:
    """A working tree that a benchmark owns, and the Python that runs its tests."""

    root: Path
    python: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def run(self, *command: str | Path, timeout: float | None = None) -> Result:
        """Run a command as if the environment of `python` were activated."""
        env = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
        env["PATH"] = os.pathsep.join([str(self.python.parent), *os.get_exec_path()])
        return subprocess.run(
            [str(word) for word in command],
            cwd=self.root,
            env=env | dict(self.env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )

    def require(self, *command: str | Path) -> str:
        """Return a command's output, or end the benchmark if it fails."""
        result = self.run(*command)
        if result.returncode:
            raise SystemExit(f"{self.root.name}: {output(result)}")
        return result.stdout

    def git(self, *args: str | Path) -> str:
        return self.require("git", *args)

    def commit_as_base(self) -> None:
        """Make a repository of the files, with them on main and a branch checked out."""
        self.git("init", "--initial-branch", "main")
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.invalid")
        self.git("add", "--all", "--force")
        self.git("commit", "--no-gpg-sign", "--no-verify", "--message", f"Import {self.root.name}")
        self.git("switch", "--create", "work")

    def pytest(self, *args: str, timeout: float | None = None) -> Result:
        return self.run(self.python, "-m", "pytest", *args, timeout=timeout)

    def judge(self, *args: str, timeout: float | None = None) -> tuple[Result, Json | None]:
        """Run pytest, and return the evidence of this very run, or None if it wrote none."""
        bundle = self.root / ".reflexion" / "evidence.json"
        bundle.unlink(missing_ok=True)
        result = self.pytest(*args, timeout=timeout)
        return result, json.loads(bundle.read_bytes()) if bundle.exists() else None

    def read(self, path: str) -> list[str]:
        """Return a file's lines, numbered as Python numbers them: the first is at index 0."""
        return (self.root / path).read_text(encoding="utf-8").split("\n")

    def write(self, path: str, lines: list[str]) -> None:
        (self.root / path).write_text("\n".join(lines), encoding="utf-8")
        self._drop_bytecode(path)

    def restore(self) -> None:
        """Go back to HEAD. Ignored files stay, so caches and the plugin's state stay warm."""
        for path in self.git("diff", "--name-only", "--diff-filter=M", "HEAD").splitlines():
            self._drop_bytecode(path)
        self.git("reset", "--quiet", "--hard")
        self.git("clean", "--quiet", "--force", "-d")

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Start from HEAD, and undo every edit afterwards."""
        self.restore()
        try:
            yield
        finally:
            self.restore()

    def _drop_bytecode(self, path: str) -> None:
        # Python would take an edit of the same size within the same second for no edit.
        file = self.root / path
        for bytecode in file.parent.glob(f"__pycache__/{file.stem}.*.pyc"):
            bytecode.unlink()
