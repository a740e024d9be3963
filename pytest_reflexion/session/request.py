"""What the user's command line asks of the analyst."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from pytest_reflexion import IN_TURN, SHARD_OPENING, workspace
from pytest_reflexion.analyst.messages import Request
from pytest_reflexion.errors import UserError
from pytest_reflexion.observe import invocation
from pytest_reflexion.state import State, find_root


def of(config: pytest.Config) -> Request:
    options = config.known_args_namespace
    start, project = config.invocation_params.dir.resolve(), config.rootpath.resolve()
    root = find_root(start if start.is_relative_to(project) and not config.inipath else project)
    if not (root / ".git").exists() and not project.is_relative_to(root):
        root = project
    args = [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *config.invocation_params.args]
    typed = invocation.parse([str(arg) for arg in args])
    picks_tests = bool({"-k", "--lf", "--last-failed"} & {*typed.narrowing}) or typed.names_tests
    # As typed only, or `addopts` could turn the gate into a part that always exits 0.
    is_part = any(str(arg).startswith("--reflexion-shard") for arg in args)
    shard = _cleared(start / options.reflexion_shard) if is_part else None
    state = State(root)
    state.prepare()
    if options.reflexion or shard:
        state.withdraw_verdict()  # now, since a process that dies runs no hook
        if sys.flags.optimize:
            raise UserError(
                "Python was started with -O, which strips assertions from the tests' helpers. "
                "Drop it, or unset PYTHONOPTIMIZE."
            )
    return Request(
        root=root,
        project="/".join(project.relative_to(root).parts) if project.is_relative_to(root) else "",
        start=start,
        folder=workspace.create(),
        command=["pytest", *map(str, args)],
        invocation=typed,
        base=options.reflexion_base,
        gating=options.reflexion and not shard,
        memory_only=picks_tests and not (options.reflexion or shard),
        shard=shard,
        compact=options.reflexion_compact and not shard,
        in_turn=IN_TURN in config.invocation_params.args,
    )


def _cleared(shard: Path) -> Path:
    """An old part must not outlive a run that dies, and no other file may be lost to a typo."""
    if shard.is_file():
        with shard.open(errors="replace") as file:
            if file.read(len(SHARD_OPENING)) in ("", SHARD_OPENING):
                file.close()
                shard.unlink()
    if shard.exists():
        raise UserError(f"{shard} exists, and is not a part. Give --reflexion-shard another file.")
    return shard
