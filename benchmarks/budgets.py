"""Count the compact form on red runs, with real tokenizers, against pytest's own output."""

import json
import random
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from subprocess import TimeoutExpired

from tokenizers import Tokenizer

from benchmarks import mutants, projects
from benchmarks.checkout import Checkout, output
from benchmarks.options import positive
from pytest_reflexion.settings import BUDGETS

# Both spend more on code than today's large vocabularies do: on spaces, and on digits.
TOKENIZERS = ("openai-community/gpt2", "HuggingFaceTB/SmolLM2-360M-Instruct")
MANY_FAILURES = 10
TIME_LIMIT = 120


@dataclass
class Trial:
    failures: int
    budget: int
    tokens: int  # by the tokenizer that counts the most
    saved: float  # by the one that makes it least
    accounted: bool


def trial(checkout: Checkout, complexity: str, default: str, counters: list[Tokenizer]) -> Trial:
    checkout.run("reflexion", "begin", "Fix it", "--type=feature", f"--complexity={complexity}")
    result, evidence = checkout.judge("--reflexion", "--reflexion-compact", timeout=TIME_LIMIT)
    checkout.require("reflexion", "done", "--abandon")
    if not evidence:
        raise SystemExit(output(result))
    text = result.stdout + result.stderr
    sizes = [[len(counter.encode(t).ids) for t in (text, default)] for counter in counters]
    causes = {(failure["origin"], failure["id"]) for failure in evidence["failures"]}
    flags = [f for f in evidence["flags"] if f["rule"] not in ("test-failed", "collection-error")]
    named = re.findall(r"(?m)^(?!reflexion: | |!|In full|\d+ more cause).+", text)
    left_out = re.search(r"(\d+) more causes? left out", text)
    return Trial(
        len(evidence["failures"]),
        BUDGETS[complexity],
        max(ours for ours, _ in sizes),
        min(1 - ours / theirs for ours, theirs in sizes),
        len(named) + int(left_out[1] if left_out else 0) == len(causes) + len(flags),
    )


def main() -> None:
    parser = projects.parser(__doc__, default=["click", "marshmallow", "tomlkit"])
    parser.add_argument("--bugs", type=positive, default=6, help="red runs of each project")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    counters = [Tokenizer.from_pretrained(name) for name in TOKENIZERS]
    trials = []
    for project, checkout in projects.prepared(options):
        checkout.restore()
        bugs = [
            bug for module in mutants.survey(checkout, project.package) for bug in module.bugs()
        ]
        bugs = [bug for bug in bugs if len(bug.tests) >= MANY_FAILURES]
        random.Random(options.seed).shuffle(bugs)
        red = 0
        for bug in bugs:
            with checkout.scratch(), suppress(TimeoutExpired):
                mutants.apply(checkout, bug)
                default = checkout.pytest(timeout=TIME_LIMIT // 4)
                if default.returncode == 1 and (red := red + 1):
                    for complexity in BUDGETS:
                        trials.append(trial(checkout, complexity, default.stdout, counters))
                        print(project.name, json.dumps(vars(trials[-1])), flush=True)
            if red == options.bugs:
                break
    sys.exit(not summarise(trials))


def summarise(trials: list[Trial]) -> bool:
    print("\n| Budget | Runs | Most tokens | With 10+ failures | Least saved | Median saved |")
    for budget in BUDGETS.values():
        runs = [each for each in trials if each.budget == budget]
        saved = [each.saved for each in runs if each.failures >= MANY_FAILURES]
        figures = f"{len(saved)} | {min(saved):.1%} | {median(saved):.1%}"
        print(f"| {budget} | {len(runs)} | {max(each.tokens for each in runs)} | {figures} |")
    print(f"Every cause is named or counted in {sum(t.accounted for t in trials)} of {len(trials)}")
    enough = all(t.saved >= 0.9 for t in trials if t.failures >= MANY_FAILURES)
    return enough and all(t.accounted and t.tokens <= t.budget for t in trials)


if __name__ == "__main__":
    main()
