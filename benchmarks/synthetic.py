"""Made-up projects of any size, and a stopwatch for commands in them."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.checkout import Checkout

SETTINGS = '[tool.pytest.ini_options]\npythonpath = ["."]\n[tool.ruff.lint]\nselect = ["F"]\n'


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def functions(count: int, name: str = "f", body: str = "return x + {n}") -> list[str]:
    return [f"def {name}{n}(x):\n    {body.format(n=n)}\n" for n in range(count)]


def tests(count: int, check: str = "core.f0({n}) == {n}") -> list[str]:
    bodies = (f"def test_{n}():\n    assert {check.format(n=n)}\n" for n in range(count))
    return ["from app import core\n", *bodies]


@contextmanager
def project(files: int = 0, test_files: int = 1, **written: list[str]) -> Iterator[Checkout]:
    """Committed on main, with a branch checked out. Each test file has 100 tests."""
    with tempfile.TemporaryDirectory() as folder:
        checkout = Checkout(Path(folder).resolve(), Path(sys.executable))
        contents = {
            "pyproject.toml": [SETTINGS],
            ".gitignore": ["__pycache__/"],
            "app/__init__.py": [],
        }
        contents["app/core.py"] = functions(20)
        contents |= {f"tests/test_{n}.py": tests(100) for n in range(test_files)}
        contents |= {f"app/p{n // 50}/m{n}.py": functions(10, f"m{n}_") for n in range(files)}
        contents |= {f"tests/{name}.py": lines for name, lines in written.items()}
        for path, lines in contents.items():
            (checkout.root / path).parent.mkdir(parents=True, exist_ok=True)
            checkout.write(path, lines)
        checkout.commit_as_base()
        yield checkout


def edit(checkout: Checkout) -> None:
    """One line, in a way that no cache has seen."""
    lines = checkout.read("app/core.py")
    lines[1] = f"    return x + 0 * {time.time_ns()}"
    checkout.write("app/core.py", lines)


def seconds(run: Callable[[], object], rounds: int, before: Callable[[], object] = int) -> float:
    """The median, after a first round that warms up."""
    times = []
    for _ in range(1 + rounds):
        before()
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return median(times[1:])


def cost(checkout: Checkout, *command: str | Path) -> Cost:
    """Memory is the peak of the sum over all processes that start meanwhile."""
    peak, done, others = 0, threading.Event(), set(psutil.pids())

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.05):
            total = 0
            for process in psutil.process_iter():
                with suppress(psutil.Error):
                    if process.pid not in others:
                        total += process.memory_info().rss
            peak = max(peak, total)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    try:
        result = checkout.run(*command)
    finally:
        done.set()
    if "Traceback" in result.stderr:
        raise subprocess.CalledProcessError(result.returncode, command, stderr=result.stderr)
    return Cost(time.perf_counter() - start, peak / 2**20)
