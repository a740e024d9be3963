"""Put a run's evidence, flags and hints into the bundle, with secrets removed."""

import platform
from collections import Counter
from dataclasses import asdict, replace
from datetime import UTC, datetime

from pytest_reflexion import bundle, environment, history
from pytest_reflexion.analyst.link import Request
from pytest_reflexion.assignment import Task
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.evidence import Coverage, Evidence
from pytest_reflexion.flags import Flag
from pytest_reflexion.memory.companion import Advice
from pytest_reflexion.redact import known_secrets, redact, redact_all
from pytest_reflexion.rules import GROUPS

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
) -> bundle.Bundle:
    change, run = evidence.change, evidence.run
    secrets = known_secrets()

    def safe(text: str) -> str:
        return redact(text, secrets)

    tree_hash = final.hash(without=set(outputs))
    installed = environment.packages()
    reasons = Counter(map(safe, run.skips.values())).most_common(_MOST_REASONS)
    inside = request.start.is_relative_to(request.root)
    return bundle.Bundle(
        schema_version=1,
        verdict="blocked" if any(flag.blocks for flag in flags) else "complete",
        flags=[replace(flag, message=safe(flag.message)) for flag in flags],
        failures=[
            bundle.Failure(
                nodeid=safe(failure.nodeid),
                path=failure.path,
                line=next(
                    (f.line for f in reversed(failure.frames) if f.path == failure.path), None
                ),
                message=safe(failure.headline),
                origin=f"{failure.origin.path}:{failure.origin.line}" if failure.origin else None,
                id=advice.entries.get(failure.cause),
                hints=advice.hints.get(failure.cause, []),
            )
            for failure in sorted(run.failures, key=lambda failure: failure.test)
        ],
        base=bundle.Base(
            commit=change.base.commit,
            name=change.base.name,
            given=request.base,
            accepted=change.base.accepted,
        ),
        tree=bundle.Tree(hash=tree_hash, outputs=outputs),
        change=[
            bundle.ChangedFile(
                path=file.path,
                old_path=file.old_path,
                added=len(file.added_lines),
                removed=len(file.removed_lines),
            )
            for file in change.files
            if file.path not in outputs
        ],
        tests=bundle.Tests(
            counts=run.counts(),
            skipped_by_reason=dict(reasons),
            replayed=evidence.promises.replayed,
            partial=evidence.partial is not None,
            parts=evidence.parts.merged if evidence.parts else None,
            seconds=round(run.seconds, 2),
        ),
        coverage=_coverage(evidence.coverage) if evidence.coverage else None,
        checks=[
            bundle.Check(
                name=check.name,
                status=check.status,
                seconds=round(check.seconds, 2),
                new_findings=len(check.findings),
                old_findings=check.old_findings,
                detail=safe(check.detail),
            )
            for check in evidence.checks
        ],
        task=_task(evidence.task, evidence, tree_hash) if evidence.task else None,
        notes=advice.notes,
        command=[safe(arg) for arg in request.command],
        folder=request.start.relative_to(request.root).as_posix() if inside else change.project,
        project=change.project,
        versions={"python": platform.python_version()}
        | {tool: installed[tool] for tool in _TOOLS if tool in installed},
        finished=datetime.now(UTC),
    )


def event(run: bundle.Bundle, advice: Advice, judged: bool) -> history.Run:
    blocking = {flag.rule for flag in run.flags if flag.blocks}
    return history.Run(
        task=run.task.id if run.task else None,
        verdict=run.verdict if judged else None,
        tree=run.tree.hash[:12],
        edited=run.task.edited if run.task else bool(run.change),
        failed=len(run.failures),
        coverage=run.coverage.total if run.coverage else None,
        causes=sorted({failure.id for failure in run.failures if failure.id})[:_MOST_CAUSES],
        shortcut=not run.failures and bool(blocking & _SHORTCUTS),
        offered=advice.offered,
        worked=sum(advice.followed.values()),
        did_not_work=len(advice.followed) - sum(advice.followed.values()),
    )


def _task(task: Task, evidence: Evidence, tree_hash: str) -> bundle.Task:
    change, proofs = evidence.change, evidence.fulfilment
    moved = task.under_way or task.tree not in (tree_hash, change.after.hash())
    return bundle.Task(
        id=task.id,
        text=task.text,
        terms=task.terms,
        edited=moved and bool(change.files),
        proofs=redact_all(asdict(proofs)) if proofs else None,
    )


def _coverage(coverage: Coverage) -> bundle.Coverage:
    total, before = coverage.total, coverage.base_total
    return bundle.Coverage(
        total=total,
        change_from_base=None if total is None or before is None else total - before,
        changed_covered=coverage.covered,
        changed_missed=coverage.missed,
        files={
            path: bundle.FileCoverage(**asdict(file)) for path, file in coverage.changed.items()
        },
        problem=coverage.problem,
    )
