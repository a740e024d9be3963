"""Time bare pytest, the usual chain of checks and `pytest --reflexion` after a one-line edit."""

import os
import time
from collections.abc import Callable
from statistics import geometric_mean, median

from benchmarks import projects
from benchmarks.adoption import STRANGERS
from benchmarks.checkout import Checkout, output
from benchmarks.options import positive
from benchmarks.projects import Project

COLUMNS = (
    "project",
    "pytest",
    "chain",
    "reflexion",
    "chain / pytest",
    "reflexion / pytest",
    "chain / reflexion",
)


def bare(_: Project, checkout: Checkout) -> None:
    checkout.require("pytest")


def chain(project: Project, checkout: Checkout) -> None:
    """Run all four. Old findings may fail a step, but a step that gave up is no fair peer."""
    for command in (
        ("ruff", "check", "--no-fix"),
        ("mypy", *project.mypy_targets),
        ("pytest", f"--cov={project.package}", "--cov-report=xml", "--cov-fail-under=0"),
        ("diff-cover", "coverage.xml", "--compare-branch=main"),
    ):
        result = checkout.run(*command)
        if result.returncode not in ((0, 1) if command[0] in ("ruff", "mypy") else (0,)):
            raise SystemExit(f"{project.name}: {output(result)}")


def reflexion(_: Project, checkout: Checkout) -> None:
    checkout.require("pytest", "--reflexion")


Contender = Callable[[Project, Checkout], None]
CONTENDERS: tuple[Contender, ...] = (bare, chain, reflexion)


def seconds(contender: Contender, project: Project, checkout: Checkout) -> float:
    with checkout.scratch():
        project.edit(checkout)
        start = time.perf_counter()
        contender(project, checkout)
        return time.perf_counter() - start


def medians(project: Project, checkout: Checkout, rounds: int) -> list[float]:
    """Take turns, so that a busy moment hits every contender. An extra first round warms up."""
    _, *timed = [
        [seconds(contender, project, checkout) for contender in CONTENDERS]
        for _ in range(1 + rounds)
    ]
    return [median(times) for times in zip(*timed, strict=True)]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = projects.parser(__doc__, projects.PROJECTS, projects.PROJECTS | STRANGERS)
    parser.add_argument("--rounds", type=positive, default=5, help="default: %(default)s")
    options = parser.parse_args()
    prepared = list(projects.prepared(options))

    versions = ", ".join(sorted({projects.version(checkout) for _, checkout in prepared}))
    print(f"{versions}, {os.cpu_count()} cores, medians of {options.rounds} rounds\n")
    print_row(*COLUMNS)
    print_row("---", *["---:"] * (len(COLUMNS) - 1))
    ratios = []
    for project, checkout in prepared:
        times = limit, peer, ours = medians(project, checkout, options.rounds)
        ratios.append((peer / limit, ours / limit, peer / ours))
        print_row(
            f"{project.name} {project.version}",
            *(f"{each:.2f} s" for each in times),
            *(f"{ratio:.2f}" for ratio in ratios[-1]),
        )
    means = (f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    print_row("geometric mean", *[""] * len(CONTENDERS), *means)


if __name__ == "__main__":
    main()
