"""With nothing configured: do the tests end as they do without the gate, and what does it say?"""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from benchmarks import projects
from benchmarks.checkout import Checkout, Json, blocking, describe
from benchmarks.projects import Project

# No rule was written with these in sight.
STRANGERS = {
    project.name: replace(project, mypy_targets=(project.package,))
    for project in (
        Project("attrs", "26.2.0", "src/attr", "filters", requires=("--group=tests",)),
        Project(
            "djangorestframework", "3.18.3", "rest_framework", "status", requires=("--group=test",)
        ),
        Project("jinja2", "3.1.6", "src/jinja2", "constants", requires=("trio",)),
        Project("tenacity", "9.2.1", "tenacity", "nap", requires=("tornado", "typeguard")),
        Project("flask", "3.1.3", "src/flask", "signals", requires=("--group=tests", "pytest<9.1")),
        Project("markupsafe", "3.0.4", "src/markupsafe", "_native"),
        Project("pluggy", "1.7.0", "src/pluggy", "_tracing", requires=("pytest-benchmark",)),
        Project("pytest-mock", "3.17.0", "src/pytest_mock", "_util", requires=("pytest-asyncio",)),
        Project("python-dotenv", "1.2.5", "src/dotenv", "variables", requires=("click", "ipython")),
        Project("sqlparse", "0.6.1", "sqlparse", "utils"),
        Project(
            "starlette",
            "1.11.2",
            "starlette",
            "types",
            requires=("--group=dev", "--extra=full", "-rpyproject.toml"),
        ),
        Project("structlog", "26.1.0", "src/structlog", "_utils", requires=("--group=tests",)),
        Project("toolz", "1.2.0", "toolz", "recipes"),
    )
}


def outcomes(checkout: Checkout, *args: str) -> tuple[Counter[tuple[str, ...]], Json | None]:
    """By pytest's own account: each test function, with how its cases ended."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "junit.xml")
        bundle = checkout.judge(f"--junitxml={report}", *args)[1]
        return Counter(map(_outcome, ElementTree.parse(report).iter("testcase"))), bundle


def _outcome(case: ElementTree.Element) -> tuple[str, ...]:
    endings = [child.tag for child in case if child.tag in ("failure", "error", "skipped")]
    return case.get("classname", ""), case.get("name", "").partition("[")[0], *endings


def verdict(bundle: Json | None) -> str:
    if bundle is None:
        return "no verdict"
    return "; ".join(describe(flag)[:200] for flag in blocking(bundle)[:3]) or "complete"


def main() -> None:
    options = projects.parser(__doc__, known=STRANGERS).parse_args()
    for project, checkout in projects.prepared(options):
        with checkout.scratch():
            bare = outcomes(checkout)[0]
        with checkout.scratch():
            gated, unchanged = outcomes(checkout, "--reflexion")
        with checkout.scratch():
            project.edit(checkout)
            edited = checkout.judge("--reflexion")[1]
        red = sum(n for outcome, n in bare.items() if {"failure", "error"} & {*outcome[2:]})
        print(f"{project.name} {project.version}: {bare.total()} tests, {red} red without the gate")
        print(f"  outcomes that differ: {[*(bare - gated), *(gated - bare)][:6] or 'none'}")
        print(f"  unchanged: {verdict(unchanged)}\n  edited: {verdict(edited)}", flush=True)


if __name__ == "__main__":
    main()
