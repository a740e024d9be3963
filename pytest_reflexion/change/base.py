"""Which commit the change is judged against."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_reflexion import assignment, settings
from pytest_reflexion.assignment import Pin
from pytest_reflexion.change import ledger, tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.environment import is_in_workspace
from pytest_reflexion.errors import UserError
from pytest_reflexion.state import digest

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_LOOK_BACK = 50  # commits searched for a tree that was judged complete


@dataclass(frozen=True)
class Base:
    """With no commit, everything counts as new."""

    commit: str | None
    name: str
    fetch: str | None = None  # set when the base cannot be reached: the command that gets it
    accepted: bool = False  # there is no branch to compare with, so it follows complete verdicts

    def require_here(self) -> None:
        if self.fetch:
            raise UserError(f"the base ({self.name}) is not in this clone. Run: {self.fetch}")


def find(
    repository: Repository, given: str | None, project: str, now: tree.Tree, *, pinned: bool = True
) -> Base:
    head = repository.commit("HEAD") if repository.exists else None
    if given:
        return _given(repository, given, head)
    if not head:
        repository.state.record("anchor", {"commit": None})
        return Base(None, "no commit" if repository.exists else "no repository", accepted=True)
    finder = _Finder(repository, head, project, now)
    if in_ci := finder.from_github(os.environ) or finder.from_gitlab(os.environ):
        return in_ci
    found = finder.local()
    return _of_the_task(repository, found, now) if pinned else found


def default_branch(repository: Repository) -> str | None:
    return _Finder(repository, "HEAD", "", tree.Tree(repository, {})).default_branch()


def pin_holds(repository: Repository, pin: Pin, found: Base) -> bool:
    """Committing or pushing does not move it. Other people's commits coming in do."""
    since = f"{pin.head or pin.base}..HEAD"
    if repository.answer("rev-list", "-1", "--merges", since) or repository.merging():
        return False
    if found.commit != pin.found and not found.accepted:  # by a rebase, a pull, or a push
        last_move = repository.answer("reflog", "show", "-1", "--format=%gs", found.name, "--")
        if last_move != "update by push" or _was_rebased_onto(repository, pin, found):
            return False
    return bool(pin.base) and repository.answer("merge-base", str(pin.base), "HEAD") == pin.base


def _was_rebased_onto(repository: Repository, pin: Pin, found: Base) -> bool:
    """What was pushed may have come from another branch of this very clone."""
    pushed = repository.answer("rev-list", "-1000", f"{pin.found}..{found.commit}") or ""
    moves = repository.answer("reflog", "show", "-1000", "--format=%H %gs", "HEAD", "--") or ""
    return any(onto in pushed for onto in re.findall(r"(?m)^(\w+) [^:]*\(start\): ", moves))


def _of_the_task(repository: Repository, found: Base, now: tree.Tree) -> Base:
    task = assignment.latest(repository.state)
    # A closed task keeps its base for the tree that it closed on, so that its verdict stands.
    if task and task.pin.base != found.commit and (task.is_open or task.closed_on == now.hash()):
        if pin_holds(repository, task.pin, found):
            return Base(task.pin.base, "the task's start")
    return found


def _given(repository: Repository, ref: str, head: str | None) -> Base:
    commit = repository.commit(ref) or repository.commit(f"origin/{ref}")
    by_id = bool(commit and commit.startswith(ref))
    ref = "the given base" if by_id and len(ref) > 6 else ref  # the summary shows its id anyway
    if commit and head:
        if shared := repository.answer("merge-base", commit, *_heads(repository, head)):
            return Base(shared, ref)
    # A commit's id means that commit. A branch means the fork, which a shallow clone may lack.
    if commit and (by_id or not repository.is_shallow()):
        return Base(commit, ref)
    if repository.is_shallow():
        return Base(head, ref, fetch=_fetch_branches(repository, "*"))
    raise UserError(
        f"the base {ref!r} is not a commit here. Name a branch, tag or commit that exists, "
        "or fetch it first."
    )


def _fetch_branches(repository: Repository, pattern: str) -> str:
    """With a refspec, since a clone of one branch fetches no other without."""
    refspec = shlex.quote(f"+refs/heads/{pattern}:refs/remotes/origin/{pattern}")
    return f"git fetch {'--unshallow ' * repository.is_shallow()}origin {refspec}"


def _heads(repository: Repository, head: str) -> list[str]:
    """During a merge, what is being merged in is already part of the tree."""
    merging = repository.merging()
    return [head, merging] if merging else [head]


class _Finder:
    def __init__(self, repository: Repository, head: str, project: str, now: tree.Tree) -> None:
        self.repository, self.head, self.project, self.now = repository, head, project, now
        listing = repository.output(
            "for-each-ref", "--format=%(HEAD)%(refname) %(symref)", "refs/heads", "refs/remotes"
        )
        self._checked_out = ""
        self.local_branches: list[str] = []
        self.remote_branches: list[str] = []  # as "remote/branch"
        self.remote_defaults: list[str] = []
        for line in os.fsdecode(listing).splitlines():
            ref, _, target = line[1:].partition(" ")
            self._checked_out = ref if line[0] == "*" else self._checked_out
            if ref.startswith("refs/heads/"):
                self.local_branches.append(ref.removeprefix("refs/heads/"))
            elif target:
                self.remote_defaults.append(target.split("/", 3)[-1])
            else:
                self.remote_branches.append(ref.removeprefix("refs/remotes/"))

    def from_github(self, env: Mapping[str, str]) -> Base | None:
        if not (
            env.get("GITHUB_EVENT_PATH")
            and is_in_workspace(self.repository.root, "GITHUB_WORKSPACE")
        ):
            return None
        try:
            return self._from_event(json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes()), env)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise UserError(
                f"cannot read GitHub's event file ({error}). Give the base with --reflexion-base."
            ) from error

    def _from_event(self, event: dict[str, Any], env: Mapping[str, str]) -> Base:
        if target := event.get("pull_request", {}).get("base"):
            name = target.get("ref", "the pull request's base")
            # GitHub checks out a merge commit of its own making, whose first parent is the target.
            header = self.repository.output("cat-file", "commit", self.head).partition(b"\n\n")[0]
            parents = [row[7:].decode() for row in header.splitlines() if row[:7] == b"parent "]
            proposed = event["pull_request"].get("head", {}).get("sha")
            if env.get("GITHUB_EVENT_NAME") == "pull_request_target":
                self._require_checked_out(proposed, parents)
            if self.head != proposed and len(parents) == 2:
                return self._exactly(parents[0], name)
            return self._shared_with(target["sha"], name)
        if group := event.get("merge_group"):
            return self._exactly(group["base_sha"], "the merge queue's base")
        default = event.get("repository", {}).get("default_branch")
        branch = event.get("ref", env.get("GITHUB_REF", "")).removeprefix("refs/heads/")
        return self._pushed(branch, event.get("before", ""), default)

    def _require_checked_out(self, proposed: str, parents: list[str]) -> None:
        if proposed not in (self.head, *parents):
            raise UserError(
                "pull_request_target checks out the base, so the pull request is not here to be "
                "judged. Run the job on the pull_request event."
            )

    def from_gitlab(self, env: Mapping[str, str]) -> Base | None:
        if not (env.get("GITLAB_CI") and is_in_workspace(self.repository.root, "CI_PROJECT_DIR")):
            return None
        for name in ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"):
            if env.get(name):
                target = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "the target branch")
                return self._exactly(env[name], target)
        default, branch = env.get("CI_DEFAULT_BRANCH"), env.get("CI_COMMIT_BRANCH", "")
        base = self._pushed(branch, env.get("CI_COMMIT_BEFORE_SHA", ""), default)
        forked = env.get("CI_COMMIT_DEFAULT_BRANCH_BASE_SHA", "")
        if base.fetch and branch != default and forked.strip("0"):
            return self._exactly(forked, base.name)
        return base

    def local(self, default: str | None = None, newly_pushed: str = "") -> Base:
        default = default or self.default_branch()
        if not default:
            return self._unreachable(None) if self.remote_branches else self._last_complete()
        # A branch that was only given a base branch's name must not become its own base.
        refs = [
            ref
            for ref in self._refs(self._base_branches(default))
            if ref in self._refs([default])
            or (ref.startswith("refs/remotes/") and ref.split("/", 3)[3] != newly_pushed)
            or not (self.remote_branches or ref == self._checked_out)
        ]
        if self._checked_out in refs:
            return self._last_complete()
        heads = _heads(self.repository, self.head)
        shared = {self.repository.answer("merge-base", ref, *heads): ref for ref in reversed(refs)}
        commits = [commit for commit in shared if commit]
        if not commits:
            if self.repository.is_shallow() or not refs:
                return self._unreachable(default)
            return Base(None, f"no commit shared with {default}")
        nearest = self._nearest(commits) if len(commits) > 1 else commits[0]
        if not self.remote_branches and self._stands_refused(nearest):
            return Base(self._last_accepted(nearest), "the last accepted commit")
        return Base(nearest, shared[nearest].split("/", 2)[2])

    def _nearest(self, commits: list[str]) -> str:
        """Where one base branch was merged into another, that from which this branch grew."""
        latest = self.repository.output("merge-base", "--independent", *commits).decode().split()
        own = self.repository.output("rev-list", "--first-parent", "-5000", self.head).decode()
        return min(latest, key=lambda commit: (commit not in own, self._distance(commit)))

    def _pushed(self, branch: str, before: str, default: str | None) -> Base:
        """Only a base branch is judged push by push: elsewhere a second push would launder."""
        default = default or self.default_branch()
        if default and before.strip("0") and settings.matches(branch, self._base_branches(default)):
            return self._exactly(before, f"{branch} before the push")
        return self.local(default, newly_pushed=branch)

    def _exactly(self, commit: str, name: str) -> Base:
        if not self.repository.commit(commit):
            depth = "--depth=1 " * self.repository.is_shallow()  # it would cut a full clone short
            return Base(self.head, name, fetch=f"git fetch {depth}origin {shlex.quote(commit)}")
        return Base(self.repository.answer("merge-base", commit, self.head) or commit, name)

    def _shared_with(self, commit: str, name: str) -> Base:
        shared = self.repository.answer("merge-base", "--end-of-options", commit, self.head)
        return Base(shared, name) if shared else self._unreachable(name)

    def _unreachable(self, branch: str | None) -> Base:
        fetch = _fetch_branches(self.repository, branch or "*")
        if not branch:
            fetch += " && git remote set-head origin --auto"
        return Base(self.head, branch or "the default branch", fetch=fetch)

    def default_branch(self) -> str | None:
        known = {ref.partition("/")[2] for ref in self.remote_branches} | {*self.local_branches}
        names = (*self.remote_defaults, *_USUAL_DEFAULTS)
        return next((name for name in names if name in known), None)

    def _refs(self, patterns: list[str]) -> list[str]:
        """Remote copies where there are any: commits on a local copy were never judged."""
        remote = [
            r for r in self.remote_branches if settings.matches(r.partition("/")[2], patterns)
        ]
        copied = {ref.partition("/")[2] for ref in remote}
        local = [
            b for b in self.local_branches if b not in copied and settings.matches(b, patterns)
        ]
        return [f"refs/remotes/{ref}" for ref in remote] + [f"refs/heads/{ref}" for ref in local]

    def _base_branches(self, default: str) -> list[str]:
        """The setting is read from the default branch, since the change cannot set its rules."""
        names = [
            f"{ref}:{posixpath.join(folder, 'pyproject.toml')}"
            for ref in self._refs([default])[:1]
            for folder in tree.folders(self.project)
        ]
        found = settings.in_first_of(self.repository.blobs(names).values())
        return found.base_branches or [default]

    def _distance(self, commit: str) -> int:
        return int(self.repository.output("rev-list", "--count", f"{commit}..{self.head}"))

    def _stands_refused(self, tip: str) -> bool:
        """Branching after a shortcut that was committed on the default branch must not hide it."""
        state = self.repository.state
        if not (rulings := state.recall("refused")):
            return False
        key = digest("refused", tip, rulings)
        if not isinstance(refused := state.cached(key), list):
            state.keep(key, refused := [*self._judged("refused", None, tip)])
        return bool(refused) and bool({*refused} & {*self._between(self._last_accepted(tip), tip)})

    def _judged(self, ruling: ledger.Ruling, since: str | None, tip: str) -> Iterator[str]:
        commits = self._between(since, tip)
        return (each for each in commits if ledger.was(self.repository, ruling, each, self.now))

    def _between(self, since: str | None, tip: str) -> list[str]:
        span = f"{since}..{tip}" if since else tip
        return self.repository.output("rev-list", f"-{_LOOK_BACK}", span).decode().split()

    def _last_accepted(self, tip: str) -> str | None:
        commit: str | None = self.repository.state.recall("anchor").get("commit", tip)
        if commit == tip:
            return commit
        if commit:  # history may have been rewritten under it
            shared = self.repository.answer("merge-base", commit, tip)
            commit = shared or self.repository.commit(commit)
        return next(self._judged("complete", commit, tip), commit)

    def _last_complete(self) -> Base:
        """With nothing to branch from, only a complete verdict moves the base forward."""
        state, commit = self.repository.state, self._last_accepted(self.head)
        if state.recall("anchor") != {"commit": commit}:
            state.record("anchor", {"commit": commit})
        name = "HEAD" if commit == self.head else "the last accepted commit"
        return Base(commit, name if commit else "no accepted commit", accepted=True)
