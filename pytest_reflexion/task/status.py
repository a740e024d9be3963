"""The honest status of the tree as it is now: the last verdict, or why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_reflexion import assignment, history
from pytest_reflexion.change.git import Repository
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.report import compact, tokens
from pytest_reflexion.state import State
from pytest_reflexion.task.claims import Facts, RedFlag
from pytest_reflexion.verdict import LastRun, NoVerdict


@dataclass(frozen=True)
class Status:
    state: State
    last: LastRun | None
    missing: str = ""

    @classmethod
    def of(cls, repository: Repository, now: Tree, base: str | None = None) -> "Status":
        try:
            last = LastRun.load(repository.root)
            last.require_fresh(base, now)
            last.require_every_member(now)
        except UserError as error:
            return cls(
                repository.state,
                None,
                error.why if isinstance(error, NoVerdict) else str(error).rstrip("."),
            )
        return cls(repository.state, last)

    @property
    def complete(self) -> bool:
        return bool(self.last and self.last.complete)

    @property
    def may_have_changed(self) -> bool:
        """What kept it from being complete may lie outside the tree: a service, a package."""
        return not self.last or any(flag.blocks and not flag.waivable for flag in self.last.flags)

    @property
    def facts(self) -> Facts:
        return (
            Facts.of(self.last.content, self.last.other_counts)
            if self.last
            else Facts(self.missing)
        )

    def brief(self, red_flags: Sequence[RedFlag] = (), step: str = "") -> str:
        """With a next `step` it is for an agent, and counts against the task's budget."""
        opening = [redact(str(flag)) for flag in red_flags]
        if self.last and step:
            return compact.hand_over(self.last.content, self.state, opening, step)
        if self.last:
            return compact.render(self.last.content, compact.budget_of(None), opening)
        lines = "\n".join([f"reflexion: NO VERDICT: {self.missing}.", *opening])
        room = compact.budget_of(assignment.current(self.state)) - tokens.estimate(step) - 1
        return f"{tokens.clip(lines, room)}\n{step}".rstrip()

    def note_claim(self, now: Tree, red_flags: int | None, refused: bool) -> None:
        task = assignment.current(self.state)
        judged = self.last.content["tree"]["hash"] if self.last else now.hash()
        claim = history.Claimed(
            task=task.id if task else None, tree=judged[:12], red_flags=red_flags, refused=refused
        )
        history.add(self.state, claim)
