"""Time each interface on small and large projects, and see how the cost grows."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.checkout import Checkout
from benchmarks.projects import PLUGIN, UV
from benchmarks.synthetic import Cost, cost, edit, functions, project, seconds, tests
from pytest_reflexion.memory import leads
from pytest_reflexion.memory.records import Cure, Entry, Fix, Hunk
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import Failure, Frame

GATE = ("pytest", "--reflexion")
COMMANDS = (
    ("verify",),
    ("claim", "Done. All tests pass."),
    *(("report", f"--format={kind}") for kind in ("markdown", "html", "sarif")),
    ("stats",),
    ("memory", "list"),
    ("memory", "search", "KeyError"),
    ("waive", "--list"),
    ("explain", "stub"),
    ("base",),
    ("begin", "Add a function that sums"),
)


def commands() -> None:
    """Against `python -c "import pytest"`, on a tree with a fresh verdict."""
    for files in (0, 5000):
        with project(files) as checkout:
            edit(checkout)
            cold = cost(checkout, *GATE).seconds
            bare = seconds(partial(checkout.run, "pytest"), 3, partial(edit, checkout))
            warm = seconds(partial(checkout.run, *GATE), 3, partial(edit, checkout))
            print(f"{files} more files: pytest {bare:.2f} s, gate {warm:.2f} s, cold {cold:.2f} s")
            runs = {"hook": partial(_hook, checkout)}
            runs |= {
                " ".join(args)[:24]: partial(checkout.run, "reflexion", *args) for args in COMMANDS
            }
            for name, run in runs.items():
                limit = seconds(partial(checkout.run, sys.executable, "-c", "import pytest"), 5)
                print(f"  {name:<24} {seconds(run, 5) / limit:.2f} of importing pytest")


def _hook(checkout: Checkout) -> None:
    stop = {
        "session_id": "s",
        "cwd": str(checkout.root),
        "last_assistant_message": "Done. All tests pass.",
    }
    command = [checkout.python.with_name("reflexion"), "hook", "claude"]
    answer = subprocess.run(command, input=json.dumps(stop), capture_output=True, text=True)
    assert answer.stdout == "{}\n", answer.stdout


def off() -> None:
    """Installed and not asked for, against not installed, and against `-p no:reflexion`."""
    with project(test_files=0) as checkout, tempfile.TemporaryDirectory() as folder:
        for name in ("with", "without"):
            home = Path(folder, name)
            checkout.require(*UV, "venv", "--python", sys.executable, home)
            checkout.require(*UV, "pip", "install", "--python", home, "--compile-bytecode", PLUGIN)
        checkout.require(*UV, "pip", "uninstall", "--python", home, "pytest-reflexion")
        runs = [
            partial(checkout.run, Path(folder, name, checkout.python.parent.name, "pytest"), option)
            for name, option in (
                ("with", "-pno:x"),
                ("with", "-pno:reflexion"),
                ("without", "-pno:x"),
            )
        ]
        # The least of many rounds, since the differences are so small.
        rounds = ([seconds(run, 1) for run in runs] for _ in range(20))
        loaded, unloaded, absent = map(min, zip(*rounds, strict=True))
        print(f"off: {loaded / unloaded - 1:+.1%} to load, {loaded / absent - 1:+.1%} in all")


def replay() -> None:
    with project(test_files=10) as checkout:

        def edit_a_test(name: str) -> None:
            """Under a name that the base lacks, the edit needs no replay."""
            edit(checkout)
            test = f"def {name}():\n    assert core.f0(7) == 7, {time.time_ns()}\n"
            checkout.write(
                "tests/test_0.py", [t for t in tests(100) if f" {name}(" not in t] + [test]
            )

        gate, alone = (
            partial(checkout.require, *GATE),
            partial(checkout.require, "pytest", "tests/test_0.py::test_99"),
        )
        plain = seconds(gate, 7, partial(edit_a_test, "test_new"))
        replayed = seconds(gate, 7, partial(edit_a_test, "test_99"))
        start = seconds(alone, 7, partial(edit_a_test, "test_99"))
        print(f"replay of one test: {(replayed - plain) / start:.2f} of running it with pytest")


def failures() -> None:
    causes = {"one cause": "core.f0(None) == {n}", "2,000 causes": "core.f0({n}) == -1"}
    for name, check in causes.items():
        with project(
            **{f"test_red{n}": tests(100, check.replace("-1", f"-{n + 1}")) for n in range(20)}
        ) as checkout:
            bare, gate = (
                seconds(partial(checkout.run, *c), 3, partial(edit, checkout))
                for c in (["pytest"], GATE)
            )
            print(f"2,000 failures, {name}: {gate / bare:.2f} of bare pytest ({bare:.1f} s)")


def children() -> None:
    """A suite that does little but start Pythons that import 50 of the project's modules."""
    modules = ", ".join(["argparse", "app.core", *(f"app.p0.m{n}" for n in range(50))])
    check = "subprocess.call([sys.executable, '-c', CODE % {n}]) == {n}"
    suite = ["import subprocess, sys", f"CODE = 'import {modules}; exit(app.core.f0(%d))'"]
    with project(50, 0, test_command=suite + tests(200, check)[1:]) as checkout:
        bare, gate = (
            seconds(partial(checkout.require, *command), 3, partial(edit, checkout))
            for command in (["pytest"], GATE)
        )
        print(f"200 tests that each start Python: {gate / bare:.2f} of bare pytest ({bare:.1f} s)")


def lookup() -> None:
    small, large = map(_lookup_time, (1000, 100_000))
    print(f"a lookup: {1000 * small:.2f} ms among 1,000, {large / small:.2f} of that among 100,000")


def _lookup_time(size: int) -> float:
    def failure(n: int) -> Failure:
        frame, test = Frame("a.py", 1, f"f{n}", f"return load_{n}(key)"), f"t.py::test_{n}"
        return Failure(
            test,
            test,
            "call",
            ["KeyError"],
            f"KeyError: no field_{n} in the record",
            [frame],
            frame,
        )

    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder, "db"))) as store:
        with store.writing():
            for n in range(size):
                fix = Fix(Cure([Hunk("a.py", [f"a = {n}"], [f"b = {n}"])]), "2027-01-01")
                entry = Entry.of(failure(n), "2027-01-01")
                entry.reflection = {"lesson": f"Check field_{n} first."} if n % 10 == 0 else {}
                store.add_fix(fix)
                store.link(entry, fix.id, entry.test, "")
        sought = [failure(n) for n in random.Random(1).sample(range(2 * size), 50)]

        def look() -> list[object]:
            return [(store.links(f.signature), list(leads.in_project(store, f))) for f in sought]

        with store.writing():
            return seconds(look, 3) / len(sought)


@contextmanager
def _grown(kind: str, size: int) -> Iterator[tuple[Checkout, tuple[str | Path, ...]]]:
    test_files = {"tests": size // 100, "shards": size}.get(kind, 1)
    with project(size if kind == "files" else 0, test_files) as checkout:
        checkout.run(*GATE)
        edit(checkout)
        if kind == "diff lines":
            checkout.write("app/more.py", functions(size // 3))
        elif kind == "findings":
            checkout.write("app/more.py", functions(size, body="return missing{n}"))
        elif kind == "MB of data":
            (checkout.root / "data.bin").write_bytes(random.randbytes(2**20) * size)
        parts = [checkout.root / f".reflexion/{n}.json" for n in range(size * (kind == "shards"))]
        for part in parts:
            checkout.require("pytest", f"tests/test_{part.stem}.py", f"--reflexion-shard={part}")
        yield checkout, ("reflexion", "merge", *parts) if parts else GATE


def growth() -> None:
    usual = {
        "files": 500,
        "diff lines": 1000,
        "tests": 1000,
        "findings": 100,
        "shards": 4,
        "MB of data": 50,
    }
    for kind, size in usual.items():
        costs: list[Cost] = []
        for each in (size, 10 * size):
            with _grown(kind, each) as (checkout, command):
                costs.append(cost(checkout, *command))
        said = " and ".join(f"{c.seconds:.2f} s, {c.megabytes:.0f} MB" for c in costs)
        print(f"{size} and {10 * size} {kind}: {said}")


def state() -> None:
    """A thousand runs, red and green by turns, each pair with a bug and a fix of its own."""
    with project(test_files=0, test_one=tests(1, "core.f0(1) == 1")) as checkout:
        for n in range(500):
            for body in (f"x - {n + 1}", f"x + 0 * {n}"):
                checkout.write("app/core.py", functions(1, body=f"return {body}"))
                checkout.run(*GATE)
        remembered = json.loads(checkout.require("reflexion", "memory", "list", "--json"))
        files = (file for file in (checkout.root / ".reflexion").rglob("*") if file.is_file())
        size, fixes = (
            sum(file.stat().st_size for file in files),
            sum(len(e["fixes"]) for e in remembered),
        )
        print(f"after 1,000 runs: {size / 2**20:.1f} MiB, and {fixes} of 500 fixes")


PARTS: dict[str, Callable[[], None]] = {
    part.__name__: part
    for part in (commands, off, replay, failures, children, lookup, growth, state)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()
        sys.stdout.flush()
