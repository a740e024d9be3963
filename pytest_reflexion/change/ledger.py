"""The trees that were judged here. With no remote, they decide which commit can be the base."""

from typing import Literal

from pytest_reflexion.change import tree
from pytest_reflexion.change.git import Repository

Ruling = Literal["complete", "refused"]
_SIZE = 200


def note(repository: Repository, ruling: Ruling, tree_hash: str, outputs: list[str]) -> None:
    known = repository.state.recall(ruling)
    if tree_hash not in known:
        recent = list(known.items())[-_SIZE:]
        repository.state.record(ruling, dict(recent) | {tree_hash: outputs})


def was(repository: Repository, ruling: Ruling, commit: str | None, now: tree.Tree) -> bool:
    """Was this commit's tree judged so? With no commit: was the working tree?"""
    if not (known := repository.state.recall(ruling)):
        return False
    candidate = tree.committed(repository, commit) if commit else now
    # Scratch files that were judged with the rest, and never committed, do not count.
    scratch = {path: now.blobs[path] for path in now.untracked}
    with_scratch = tree.Tree(repository, scratch | candidate.blobs)
    return any(
        version.hash(without=outputs) in known
        for outputs in {frozenset(paths) for paths in known.values()}
        for version in (candidate, with_scratch)
    )
