"""`reflexion stats`: what the history says of the work done here."""

import argparse
import json
from pathlib import Path

from pytest_reflexion import history
from pytest_reflexion.cli.context import answer, show
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import count
from pytest_reflexion.report import statistics
from pytest_reflexion.state import State, find_root, write_atomically
from pytest_reflexion.task import ledger, metrics


def main(options: argparse.Namespace) -> int:
    works = ledger.sort(history.read(State(find_root(Path.cwd()))))
    if options.export is not None:
        return _export([work for work in works if work.task], options)
    if options.compare and len(set(options.compare)) == 1:
        raise UserError("--compare takes two different workflows.")
    stats = metrics.summarise(works, options.compare)
    empty = "There is no history yet. Runs of `pytest --reflexion`, and tasks, make one."
    return answer(options, stats, statistics.text(stats) if works else empty)


def _export(tasks: list[ledger.Work], options: argparse.Namespace) -> int:
    lines = "".join(json.dumps(work.metrics()) + "\n" for work in tasks)
    if options.export == "-":
        show(lines)
        return 0
    file = Path(options.export or State(find_root(Path.cwd())).folder)
    State(find_root(Path.cwd())).prepare()
    file = file / "workflow_metrics.jsonl" if file.is_dir() else file
    # Lines that another tool or another checkout wrote there stay.
    ours = {work.metrics()["timestamp"] for work in tasks}
    old = file.read_text("utf-8-sig", "surrogateescape").splitlines() if file.exists() else []
    kept = [line for line in old if line.strip() and _timestamp(line) not in ours]
    content = "".join(f"{line}\n" for line in kept) + lines
    write_atomically(file, content.encode(errors="surrogateescape"))
    said = f"Wrote {count(len(tasks), 'task')} to {file}."
    return answer(options, {"written": str(file), "tasks": len(tasks)}, said)


def _timestamp(line: str) -> object:
    try:
        return str(json.loads(line)["timestamp"])
    except (ValueError, KeyError, TypeError):
        return None
