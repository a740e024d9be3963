"""The honest status of the tree as it is now: the last verdict, or why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_reflexion.change.git import Repository
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.report import compact, tokens
from pytest_reflexion.task.claims import Facts, RedFlag
from pytest_reflexion.verdict import LastRun, NoVerdict

BUDGET = 1000


@dataclass(frozen=True)
class Status:
    last: LastRun | None
    missing: str = ""

    @classmethod
    def of(cls, repository: Repository, now: Tree, base: str | None = None) -> "Status":
        try:
            last = LastRun.load(repository.root)
            last.require_fresh(base, now)
        except UserError as error:
            return cls(None, error.why if isinstance(error, NoVerdict) else str(error).rstrip("."))
        return cls(last)

    @property
    def complete(self) -> bool:
        return bool(self.last and self.last.complete)

    @property
    def is_settled(self) -> bool:
        """Another run would say the same."""
        return bool(self.last and self.last.was_fair)

    @property
    def facts(self) -> Facts:
        return Facts.of(self.last.content) if self.last else Facts(self.missing)

    def brief(self, red_flags: Sequence[RedFlag] = (), step: str = "") -> str:
        opening = [redact(str(flag)) for flag in red_flags]
        if self.last:
            return compact.render(self.last.content, BUDGET, opening, step)
        lines = "\n".join([f"reflexion: NO VERDICT: {self.missing}.", *opening])
        return f"{tokens.clip(lines, BUDGET - tokens.estimate(step) - 1)}\n{step}".rstrip()
