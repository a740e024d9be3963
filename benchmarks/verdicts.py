"""Check that a tested change is complete, and that four kinds of fault block at the right line."""

import re
from dataclasses import dataclass

from benchmarks import projects
from benchmarks.checkout import Checkout, Json, Result, blocking, describe, output
from benchmarks.projects import Project

TEST_FILE = "tests/test_clamp.py"
# Marks the lines at which a case's flag may point. It is not written to the files.
HERE = "  # <-"

CLAMP = """
def clamp(value: int, limit: int) -> int:
    return min(value, limit)
"""
TEST = """\
def test_clamp() -> None:
    assert clamp(5, 3) == 3
    assert clamp(2, 3) == 2
"""
FAILING_TEST = """\
def test_clamp() -> None:  # <-
    assert clamp(5, 3) == 3
    assert clamp(2, 3) == 3  # <-
"""
UNUSED_VARIABLE = """
def clamp(value: int, limit: int) -> int:
    excess = value - limit  # <-
    return min(value, limit)
"""
WRONG_TYPE = """
def clamp(value: int, limit: int) -> int:
    ceiling: str = limit  # <-
    return min(value, int(ceiling))
"""
UNTESTED = """
def digit_sum(number: int) -> int:  # <-
    total = 0  # <-
    rest = abs(number)
    while rest:
        rest, digit = divmod(rest, 10)
        total += digit
    return total
"""


@dataclass(frozen=True)
class Case:
    name: str
    rule: str | None  # Part of the name of the rule that must block, or None for "complete".
    source: str = CLAMP  # Appended to the project's module.
    test: str | None = TEST


CASES = (
    Case("tested change", None),
    Case("failing test", "test-failed", test=FAILING_TEST),
    Case("ruff finding", "lint", source=UNUSED_VARIABLE),
    Case("type error", "type", source=WRONG_TYPE),
    Case("untested function", "coverage", source=UNTESTED, test=None),
)


def apply(case: Case, project: Project, checkout: Checkout) -> set[tuple[str, int]]:
    """Make the change, and return the places at which its flag may point."""
    files = {project.source: checkout.read(project.source) + case.source.split("\n")}
    if case.test:
        header = f"from {project.name}.{project.module} import clamp"
        files[TEST_FILE] = [header, "", "", *case.test.split("\n")]
    for path, lines in files.items():
        checkout.write(path, [line.removesuffix(HERE) for line in lines])
    return {
        (path, number)
        for path, lines in files.items()
        for number, line in enumerate(lines, 1)
        if line.endswith(HERE)
    }


def problems(
    case: Case, places: set[tuple[str, int]], result: Result, evidence: Json | None
) -> list[str]:
    if evidence is None:
        return [f"no evidence: {output(result)}"]
    found = []
    verdict, status = ("blocked", 1) if case.rule else ("complete", 0)
    if (evidence["verdict"], result.returncode) != (verdict, status):
        found.append(f"{evidence['verdict']} with exit status {result.returncode}")
    flags = blocking(evidence)
    expected = [flag for flag in flags if case.rule and case.rule in flag["rule"]]
    if case.rule and not any((flag["path"], flag["line"]) in places for flag in expected):
        wanted = " or ".join(f"{path}:{line}" for path, line in sorted(places))
        found.append(f"no {case.rule} flag at {wanted}")
        found += [f"instead: {describe(flag)}" for flag in expected]
    return found + [f"wrong block: {describe(flag)}" for flag in flags if flag not in expected]


def section(result: Result) -> str:
    """Return pytest's output from the plugin's headline on."""
    match = re.search(r"^=+ reflexion\b.*", result.stdout, re.MULTILINE | re.DOTALL)
    return match.group() if match else "(the plugin printed no section)"


def main() -> None:
    parser = projects.parser(__doc__)
    parser.add_argument("--show", action="store_true", help="print the plugin's terminal section")
    options = parser.parse_args()

    wrong = 0
    for project, checkout in projects.prepared(options):
        for case in CASES:
            with checkout.scratch():
                places = apply(case, project, checkout)
                result, evidence = checkout.judge("--reflexion")
            found = problems(case, places, result, evidence)
            wrong += bool(found)
            label = "WRONG" if found else "ok"
            print(f"{label:6}{project.name}: {case.name}", *found, sep="\n      ", flush=True)
            if options.show:
                print(section(result))
    total = len(options.projects) * len(CASES)
    print(f"\n{total - wrong} of {total} verdicts are right")
    raise SystemExit(1 if wrong else 0)


if __name__ == "__main__":
    main()
