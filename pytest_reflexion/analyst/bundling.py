"""Put a run's evidence, flags and hints into the bundle, with secrets removed.

`bundle.Bundle` defines its form, and the tests hold every run to that. It is built as plain JSON,
since importing pydantic would be a quarter of all that this process does.
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from pytest_reflexion import environment, history
from pytest_reflexion.analyst.messages import Request
from pytest_reflexion.assignment import Task
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.evidence import Check, Coverage, Evidence
from pytest_reflexion.flags import Flag
from pytest_reflexion.memory.companion import Advice
from pytest_reflexion.observation import Failure
from pytest_reflexion.redact import known_secrets, redact, redact_all
from pytest_reflexion.report.view import Json, standing
from pytest_reflexion.rules import GROUPS

Safe = Callable[[str], str]

_TOOLS = ("pytest-reflexion", "pytest", "coverage", "ruff", "mypy", "pytest-xdist", "pytest-cov")
_MOST_REASONS = 50
_MOST_CAUSES = 30
_SHORTCUTS = {r.id for g in ("Promises", "Hollow tests", "Hollow source") for r in GROUPS[g]}


def build(
    request: Request,
    evidence: Evidence,
    flags: list[Flag],
    advice: Advice,
    final: Tree,
    outputs: list[str],
) -> dict[str, Any]:
    change, run, base = evidence.change, evidence.run, evidence.change.base
    safe = cache(partial(redact, secrets=known_secrets()))
    tree_hash, installed = final.hash(without=set(outputs)), environment.packages()
    inside = request.start.is_relative_to(request.root)
    return {
        "schema_version": 1,
        "verdict": "blocked" if any(flag.blocks for flag in flags) else "complete",
        "flags": [vars(flag) | {"message": safe(flag.message)} for flag in flags],
        "failures": [_failure(f, advice, safe) for f in sorted(run.failures, key=lambda f: f.test)],
        "base": {
            "commit": base.commit,
            "name": base.name,
            "given": request.base,
            "accepted": base.accepted,
        },
        "tree": {"hash": tree_hash, "outputs": outputs},
        "change": [
            {
                "path": f.path,
                "old_path": f.old_path,
                "added": len(f.added_lines),
                "removed": len(f.removed_lines),
            }
            for f in change.files
            if f.path not in outputs
        ],
        "tests": {
            "counts": dict(run.counts()),
            "skipped_by_reason": dict(
                Counter(map(safe, run.skips.values())).most_common(_MOST_REASONS)
            ),
            "replayed": evidence.promises.replayed,
            "partial": evidence.partial is not None,
            "parts": evidence.parts.merged if evidence.parts else None,
            "seconds": round(run.seconds, 2),
        },
        "coverage": _coverage(evidence.coverage) if evidence.coverage else None,
        "checks": [_check(check, safe) for check in evidence.checks],
        "task": _task(evidence.task, evidence, tree_hash) if evidence.task else None,
        "notes": advice.notes,
        "command": [safe(arg) for arg in request.command],
        "folder": request.start.relative_to(request.root).as_posix() if inside else change.project,
        "project": change.project,
        "versions": {"python": sys.version.partition(" ")[0]}
        | {tool: installed[tool] for tool in _TOOLS if tool in installed},
        "finished": datetime.now(UTC).isoformat(),
    }


def event(bundle: Json, advice: Advice, judged: bool) -> history.Run:
    blocking = {flag["rule"] for flag in bundle["flags"] if standing(flag) == "blocks"}
    task, failures = bundle["task"], bundle["failures"]
    return history.Run(
        task=task and task["id"],
        verdict=bundle["verdict"] if judged else None,
        tree=bundle["tree"]["hash"][:12],
        edited=task["edited"] if task else bool(bundle["change"]),
        failed=len(failures),
        coverage=bundle["coverage"] and bundle["coverage"]["total"],
        causes=sorted({failure["id"] for failure in failures if failure["id"]})[:_MOST_CAUSES],
        shortcut=not failures and bool(blocking & _SHORTCUTS),
        offered=advice.offered,
        worked=sum(advice.followed.values()),
        did_not_work=len(advice.followed) - sum(advice.followed.values()),
    )


def _failure(failure: Failure, advice: Advice, safe: Safe) -> Json:
    origin, cause = failure.origin, failure.cause
    return {
        "nodeid": safe(failure.nodeid),
        "path": failure.path,
        "line": next((f.line for f in reversed(failure.frames) if f.path == failure.path), None),
        "message": safe(failure.headline),
        "origin": f"{origin.path}:{origin.line}" if origin else None,
        "id": advice.entries.get(cause),
        "hints": [vars(hint) for hint in advice.hints.get(cause, [])],
    }


def _check(check: Check, safe: Safe) -> Json:
    return {
        "name": check.name,
        "status": check.status,
        "seconds": round(check.seconds, 2),
        "new_findings": len(check.findings),
        "old_findings": check.old_findings,
        "detail": safe(check.detail),
    }


def _task(task: Task, evidence: Evidence, tree_hash: str) -> Json:
    change, proofs = evidence.change, evidence.fulfilment
    moved = task.under_way or task.tree not in (tree_hash, change.after.hash())
    return {
        "id": task.id,
        "text": task.text,
        "terms": task.terms,
        "edited": moved and bool(change.files),
        "proofs": redact_all(asdict(proofs)) if proofs else None,
    }


def _coverage(coverage: Coverage) -> Json:
    total, before = coverage.total, coverage.base_total
    return {
        "total": total,
        "change_from_base": None if total is None or before is None else total - before,
        "changed_covered": coverage.covered,
        "changed_missed": coverage.missed,
        "files": {path: vars(file) for path, file in coverage.changed.items()},
        "problem": coverage.problem,
    }
