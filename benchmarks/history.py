"""Judge each of a repository's last commits against its parent, in a temporary clone.

Arguments after `--` go to pytest. Submodules come from the repository's own checkouts of them.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.checkout import Checkout, Json, blocking, describe, output
from benchmarks.options import executable, positive

# A commit whose own suite fails in this environment says nothing about the gate.
RED_RULES = {"test-failed", "collection-error"}


@dataclass(frozen=True)
class Commit:
    sha: str
    parent: str
    subject: str


def commits(origin: Checkout, *selection: str) -> list[Commit]:
    """List commits, oldest first. One with no parent has nothing to be judged against."""
    log = origin.git(
        "log", "--reverse", "--no-show-signature", "--format=%H%x00%P%x00%s", *selection, "--"
    )
    rows = (line.split("\0") for line in log.split("\n") if line)
    return [Commit(sha, parents.split()[0], subject) for sha, parents, subject in rows if parents]


def clone(origin: Checkout, root: Path, pythonpath: list[str]) -> Checkout:
    origin.git("clone", "--no-checkout", ".", root)
    env = {"PYTHONPATH": os.pathsep.join(str(root / folder) for folder in pythonpath)}
    checkout = Checkout(root, origin.python, env if pythonpath else {})
    if (origin.root / ".gitmodules").exists():
        listing = origin.git(
            "submodule", "foreach", "--quiet", 'printf "%s\\t%s\\n" "$name" "$sm_path"'
        )
        for name, path in (line.split("\t") for line in listing.splitlines()):
            checkout.git("config", f"submodule.{name}.url", origin.root / path)
    return checkout


def judge(commit: Commit, checkout: Checkout, pytest_args: list[str]) -> Json:
    checkout.git("checkout", "--force", "--detach", commit.sha)
    checkout.git("-c", "protocol.file.allow=always", "submodule", "update", "--force")
    checkout.restore()
    start = time.perf_counter()
    result, evidence = checkout.judge(
        "--reflexion", "--reflexion-base", commit.parent, *pytest_args
    )
    record = asdict(commit) | {"seconds": round(time.perf_counter() - start, 1)}
    if evidence is None:
        return record | {"outcome": "no evidence", "flags": [], "error": output(result)}
    is_red = any(flag["rule"] in RED_RULES for flag in evidence["flags"])
    return record | {
        "outcome": "red" if is_red else evidence["verdict"],
        "flags": evidence["flags"],
    }


def print_record(record: Json) -> None:
    headline = (
        f"{record['sha'][:8]} {record['outcome']:11} {record['seconds']:5} s  {record['subject']}"
    )
    details = [*map(describe, blocking(record)), *record.get("error", "").splitlines()]
    print(headline, *details, sep="\n    ", flush=True)


def print_totals(records: list[Json]) -> None:
    outcomes = Counter(record["outcome"] for record in records)
    judged = outcomes["complete"] + outcomes["blocked"]
    print(f"\n{len(records)} commits")
    for outcome in ("red", "no evidence"):
        print(f"{outcomes[outcome]:5} {outcome}, counted apart")
    for outcome in ("complete", "blocked"):
        print(f"{outcomes[outcome]:5} {outcome} ({outcomes[outcome] / (judged or 1):.1%})")
    rules = Counter(
        rule
        for record in records
        if record["outcome"] == "blocked"
        for rule in sorted({flag["rule"] for flag in blocking(record)})
    )
    for rule, count in rules.most_common():
        print(f"{count:9} by {rule}")


def parse(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="the repository's root; it is only read")
    parser.add_argument("-n", type=positive, default=50, help="commits (default: %(default)s)")
    parser.add_argument("--rev", default="HEAD", help="the newest commit (default: %(default)s)")
    parser.add_argument("--only", nargs="+", metavar="SHA", help="judge just these commits")
    parser.add_argument(
        "--python",
        type=executable,
        default=sys.executable,
        metavar="EXE",
        help="a Python with the plugin and what the project's tests need (default: this one)",
    )
    parser.add_argument(
        "--pythonpath",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of the repository to import from, such as src",
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=os.devnull, metavar="FILE", help="write JSON Lines"
    )
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:split])
    if not options.repository.is_dir():
        parser.error(f"{options.repository} is not a folder")
    return options, arguments[split + 1 :]


def main() -> None:
    options, pytest_args = parse(sys.argv[1:])
    origin = Checkout(options.repository.resolve(), options.python)
    if options.only:
        chosen = commits(origin, "--no-walk", *options.only)
    else:
        chosen = commits(origin, "--first-parent", f"--max-count={options.n}", options.rev)

    records = []
    with (
        tempfile.TemporaryDirectory() as folder,
        options.output.open("w", encoding="utf-8") as lines,
    ):
        checkout = clone(origin, Path(folder).resolve() / origin.root.name, options.pythonpath)
        for commit in chosen:
            records.append(record := judge(commit, checkout, pytest_args))
            print_record(record)
            print(json.dumps(record), file=lines, flush=True)
    print_totals(records)
    raise SystemExit(1 if any("error" in record for record in records) else 0)


if __name__ == "__main__":
    main()
