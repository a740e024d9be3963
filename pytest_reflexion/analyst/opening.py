"""The first look at the tree and the memory. The first test waits for it, so it imports little."""

from typing import NamedTuple

from pytest_reflexion import progress, redact, waivers
from pytest_reflexion.analyst.messages import Ready, Request
from pytest_reflexion.change import base, tree
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.git import Repository
from pytest_reflexion.collect.settings import of_gate
from pytest_reflexion.memory.keeper import Keeper
from pytest_reflexion.report.view import plain


class Opening(NamedTuple):
    change: Change
    settings: of_gate.GateSettings
    memory: Keeper

    def ready(self) -> Ready:
        notices = [f"warning: {path}: {message}" for path, _, message in self.memory.undone]
        return Ready(self.memory.watched, [plain(notice) for notice in notices])


def begin(request: Request) -> Opening:
    change = find_change(Repository(request.root), request.base, request.project)
    settings = settings_for(change)
    if settings.proposed.warn:
        from pytest_reflexion import gate

        gate.check_rule_names(settings.proposed)
    return Opening(change, settings, Keeper(change))


def find_change(repository: Repository, given: str | None, project: str) -> Change:
    redact.include_env_files(repository.root, repository.root / project)
    with progress.step("reading the change"):
        now = tree.working(repository)
        found = base.find(repository, given, project, now)
        return Change(found, tree.committed(repository, found.commit), now, project)


def settings_for(change: Change) -> of_gate.GateSettings:
    granted = waivers.load(change.repository.root)
    return of_gate.resolve(change, {mark for waiver in granted for mark in waiver.fingerprints})
