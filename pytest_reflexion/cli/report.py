"""`reflexion report`: the last run, in a format for people or for a CI service."""

import argparse
import json
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from pytest_reflexion import history
from pytest_reflexion.change import tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.here import redirections
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import include_env_files, redact
from pytest_reflexion.report import markdown
from pytest_reflexion.report.view import Json
from pytest_reflexion.state import write_atomically
from pytest_reflexion.verdict import RERUN, LastRun

_BY_SUFFIX = {".md": "markdown", ".html": "html", ".sarif": "sarif", ".json": "json"}


def main(options: argparse.Namespace) -> int:
    last, file = LastRun.load(), options.output
    kind = options.format or _BY_SUFFIX.get(file and file.suffix, "markdown")
    now = tree.working(Repository(last.state.root))
    if file and file.suffix == ".py":
        raise UserError(f"{file} would be taken for code. Give the report another name.")
    fresh = _is_fresh_but_for(_destination(file, now), last, now)
    if not fresh and kind not in ("markdown", "html"):
        # Those two can say so themselves. A program would take the others at their word.
        raise UserError(f"the evidence is stale: files changed after the last run. {RERUN}")
    last.add_what_members_waived(now)
    bundle = last.content if fresh else last.content | {"verdict": "stale"}
    content = _render(kind, bundle, now).encode(errors="replace")
    if file and (file.is_file() or not file.exists()):
        write_atomically(file.resolve(), content)
    elif file:
        file.write_bytes(content)  # a device, or a pipe
    else:
        sys.stdout.buffer.write(content)
    return 0


def _render(kind: str, bundle: Json, now: tree.Tree) -> str:
    if kind == "markdown":
        return markdown.render(bundle)
    if kind == "html":
        return _page(bundle, now)
    value: object = bundle
    if kind != "json":
        from pytest_reflexion.report import scanning  # which imports every rule

        settings = (
            Path(bundle["project"], name).as_posix() for name in ("pyproject.toml", "setup.cfg")
        )
        home = next((path for path in settings if path in now), min(now.blobs, default="."))
        value = (scanning.sarif if kind == "sarif" else scanning.code_quality)(bundle, home)
    # Printed in a CI job, "##[" would be a command wherever it stood.
    return json.dumps(value, indent=1).replace("##[", r"#\u0023[") + "\n"


def _page(bundle: Json, now: tree.Tree) -> str:
    from pytest_reflexion.report.page import document
    from pytest_reflexion.task import ledger, metrics

    root = now.repository.root
    include_env_files(root, root / bundle["project"])

    @cache
    def source(path: str) -> list[str]:
        is_judged = bundle["verdict"] != "stale" and path in now
        return redact(now.module(path).text).removesuffix("\n").split("\n") if is_judged else []

    events = history.read(now.repository.state)
    runs = [event for event in events if isinstance(event, history.Run)]
    return document.render(bundle, root.name, source, runs, metrics.summarise(ledger.sort(events)))


def _destination(file: Path | None, now: tree.Tree) -> str | None:
    """The report's path in the tree, where it is written there: by us, or by the shell's `>`."""
    root = now.repository.root
    if file:
        inside = file.resolve().is_relative_to(root)
        return file.resolve().relative_to(root).as_posix() if inside else None
    return min(redirections(now), default=None)


def _is_fresh_but_for(report: str | None, last: LastRun, now: tree.Tree) -> bool:
    """A report of the evidence must not make that evidence stale."""
    is_tracked = report in now.blobs.keys() - now.untracked
    if not report or is_tracked or report.endswith(".py"):
        return last.is_of(now)
    judged = last.content["tree"]
    outputs = sorted({*judged["outputs"], report})
    without = now.hash(without=set(outputs))
    if without != judged["hash"] and not last.is_of(now):
        return False
    if outputs != judged["outputs"]:
        judged.update(hash=without, outputs=outputs)
        with suppress(OSError):
            last.save()
        last.remember()
    return True
