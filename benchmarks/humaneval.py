"""HumanEval through `reflexion fix`: one attempt, blind retries, and reflection.

Each problem's assertions are split. The loop gets the first third, and is scored on the rest.
Options that this command does not know, such as --model and --base-url, go to `reflexion fix`.
"""

import argparse
import ast
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import TimeoutExpired

from human_eval.data import read_problems

from benchmarks.checkout import Checkout, Json, output
from benchmarks.options import positive

FEWEST_ASSERTIONS = 4
STRATEGIES = ("one attempt", "blind retries", "reflection")


@dataclass(frozen=True)
class Problem:
    name: str
    function: str
    prompt: str
    shown: list[str]
    hidden: list[str]


@dataclass(frozen=True)
class Result:
    accepted: bool  # by the gate, on the assertions shown
    solved: bool  # on the hidden ones
    attempts: int
    tokens: int | None


def problems() -> Iterator[Problem]:
    """Those whose check is a plain list of assertions, which can be split."""
    for name, problem in read_problems().items():
        check = next(n for n in ast.parse(problem["test"]).body if isinstance(n, ast.FunctionDef))
        if all(isinstance(node, ast.Assert) for node in check.body):
            tests = (ast.unparse(node.test) for node in check.body)
            real = [f"assert {test}" for test in dict.fromkeys(tests) if "candidate(" in test]
            if len(real) >= FEWEST_ASSERTIONS:
                cut = len(real) // 3
                yield Problem(
                    name, problem["entry_point"], problem["prompt"], real[:cut], real[cut:]
                )


@contextmanager
def repository(problem: Problem) -> Iterator[Checkout]:
    """A new one for each run, so that no fix is remembered."""
    with tempfile.TemporaryDirectory() as folder:
        checkout = Checkout(Path(folder), Path(sys.executable))
        checkout.write(
            "solution.py", [problem.prompt.strip("\n"), "    raise NotImplementedError", ""]
        )
        lines = [f"from solution import {problem.function}"]
        for number, assertion in enumerate(problem.shown):
            lines += ["", "", f"def test_{number}():"]
            lines.append("    " + assertion.replace("candidate(", f"{problem.function}("))
        checkout.write("test_solution.py", [*lines, ""])
        # HumanEval judges behaviour alone.
        checkout.write(
            "pyproject.toml", ["[tool.reflexion]", "types = false", "coverage = false", ""]
        )
        checkout.commit_as_base()
        yield checkout


def attempt(problem: Problem, attempts: int, options: list[str]) -> Result:
    with repository(problem) as checkout:
        task = f"--task=Write the body of {problem.function}, as its docstring says."
        limits = (f"--attempts={attempts}", "--test-timeout=20")
        run = checkout.run("reflexion", "fix", "--json", task, *limits, *options)
        if not run.stdout:
            raise SystemExit(output(run))
        answer: Json = json.loads(run.stdout)
        (job,) = answer["jobs"]
        if not (job["solved"] or "attempts" in job["ending"]):  # the endpoint failed, not the model
            raise SystemExit(output(run))
        solved = False
        if answer["patch"]:
            checkout.git("apply", ".reflexion/fix.patch")
            script = [f"from solution import *; candidate = {problem.function}", *problem.hidden]
            with suppress(TimeoutExpired):
                solved = not checkout.run(
                    sys.executable, "-c", "\n".join(script), timeout=10
                ).returncode
    counts = [
        row[key] for row in answer["models"] for key in ("prompt_tokens", "completion_tokens")
    ]
    return Result(answer["complete"], solved, job["attempts"], total(counts))


def total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


def compare(problem: Problem, attempts: int, options: list[str]) -> list[Result]:
    """One attempt is the first of the blind ones, which each start afresh."""
    blind = [attempt(problem, 1, options)]
    while len(blind) < attempts and not blind[-1].accepted:
        blind.append(attempt(problem, 1, options))
    retried = Result(
        blind[-1].accepted, blind[-1].solved, len(blind), total([r.tokens for r in blind])
    )
    return [blind[0], retried, attempt(problem, attempts, options)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--sample", type=positive, default=20, help="default: %(default)s")
    parser.add_argument("--attempts", type=positive, default=3, help="default: %(default)s")
    parser.add_argument("--jobs", type=positive, default=1, help="problems at once")
    parser.add_argument("--seed", type=int, default=1, help="of the sample")
    options, for_fix = parser.parse_known_args()
    usable = list(problems())
    random.Random(options.seed).shuffle(usable)
    rows = []
    sample = usable[: options.sample]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(lambda problem: compare(problem, options.attempts, for_fix), sample)
        for problem, row in zip(sample, results, strict=True):
            rows.append(row)
            print(problem.name, *row, flush=True)
    print(f"\n{len(rows)} of {len(usable)} usable problems\n")
    print("| Strategy | Accepted | Solved | Attempts | Tokens |\n|---|---:|---:|---:|---:|")
    for strategy, results in zip(STRATEGIES, zip(*rows, strict=True), strict=True):
        sums = [sum(getattr(r, key) for r in results) for key in ("accepted", "solved", "attempts")]
        tokens = total([result.tokens for result in results]) or "unknown"
        print("|", " | ".join(map(str, [strategy, *sums, tokens])), "|")


if __name__ == "__main__":
    main()
