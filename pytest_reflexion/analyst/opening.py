"""The first look at the tree. mypy is the slowest part of a run, so it is started first."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pytest_reflexion import redact, waivers
from pytest_reflexion.analyst.checks import Checks
from pytest_reflexion.analyst.link import Ready, Request
from pytest_reflexion.change import base, tree
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.git import Repository
from pytest_reflexion.collect.settings import of_gate
from pytest_reflexion.report.view import plain

if TYPE_CHECKING:
    from pytest_reflexion.memory.companion import Companion


@dataclass(frozen=True)
class Opening:
    change: Change
    settings: of_gate.GateSettings
    checks: Checks
    memory: "Companion"

    def ready(self) -> Ready:
        notices = [f"warning: {path}: {message}" for path, _, message in self.memory.undone]
        return Ready(self.memory.watched, [plain(notice) for notice in notices])


def begin(request: Request) -> Opening:
    change = find_change(Repository(request.root), request.base, request.project)
    settings = settings_for(change)
    checks = Checks(change, settings.in_force, request.folder)
    if not (request.may_be_inner_loop or request.shard):  # which need no checks
        checks.start_checkers()
    # The first test waits for all that stands here, and the checkers for all that stands above.
    from pytest_reflexion.memory.companion import Companion

    if settings.proposed.warn:
        from pytest_reflexion import gate

        gate.check_rule_names(settings.proposed)
    return Opening(change, settings, checks, Companion(change, request.start))


def find_change(repository: Repository, given: str | None, project: str) -> Change:
    redact.include_env_files(repository.root, repository.root / project)
    now = tree.working(repository)
    found = base.find(repository, given, project, now)
    return Change(found, tree.committed(repository, found.commit), now, project)


def settings_for(change: Change) -> of_gate.GateSettings:
    granted = waivers.load(change.repository.root)
    return of_gate.resolve(change, {mark for waiver in granted for mark in waiver.fingerprints})
