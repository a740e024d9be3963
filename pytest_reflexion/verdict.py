"""The last run's verdict, and whether it still holds for the tree as it is now."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pytest_reflexion import IN_TURN, assignment, waivers
from pytest_reflexion.change import base, tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import Flag
from pytest_reflexion.report.terminal import Terminal
from pytest_reflexion.report.view import Json
from pytest_reflexion.roster import Roster
from pytest_reflexion.state import State, find_root, write_atomically

RERUN = "Run `pytest --reflexion`."

# These say that the run was not a fair one, rather than that the change is wanting.
_WORTH_A_RERUN = {"partial-run", "run-aborted", "tree-changed", "base-unreachable", "wrong-copy"}
_WORTH_A_RERUN |= {"foreign-part", "part-missing"}
_SHARED = {"changed-coverage", "requirement-unmet"}


class NoVerdict(UserError):
    """The evidence is missing, damaged or stale; a new run would mend that."""

    @property
    def why(self) -> str:
        return str(self).partition(". ")[0].rstrip(".")


@dataclass
class LastRun:
    """The bundle, with today's waivers applied to it."""

    state: State
    content: dict[str, Any]
    flags: list[Flag]
    has_others_waivers: bool = False
    other_counts: list[Json] = field(default_factory=list)  # of the other members

    @classmethod
    def load(cls, root: Path | None = None) -> "LastRun":
        state = State(root or find_root(Path.cwd()))
        try:
            content = json.loads(state.bundle.read_bytes())
            if content["schema_version"] != 1:
                raise NoVerdict(f"the evidence is from another version. {RERUN}")
            run = cls(state, content, [Flag(**flag) for flag in content["flags"]])
            # Every field that we rely on is read here, once, where damage can be reported.
            if run.complete != (content["verdict"] == "complete"):
                raise ValueError("its verdict and its flags disagree")
            Terminal(80, colour=False).summary(content)
            _require_shape(content)
            run.apply_waivers()
        except FileNotFoundError:
            why = "nothing has run here, or the last run did not finish"
            raise NoVerdict(f"there is no evidence: {why}. {RERUN}") from None
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
        ) as error:
            raise NoVerdict(f"the evidence is damaged ({type(error).__name__}). {RERUN}") from error
        return run

    @property
    def complete(self) -> bool:
        return not any(flag.blocks for flag in self.flags)

    @property
    def base(self) -> str | None:
        commit: str | None = self.content["base"]["commit"]
        return commit

    @property
    def was_fair(self) -> bool:
        return not any(flag.blocks and flag.rule in _WORTH_A_RERUN for flag in self.flags)

    def save(self) -> None:
        write_atomically(self.state.bundle, json.dumps(self.content, indent=1) + "\n")

    def remember(self) -> None:
        """Let a commit of this tree become the base, if it is complete against the true one."""
        if self.complete:
            self._roster(tree.working(Repository(self.state.root))).accept(self.content)

    def is_of(self, now: tree.Tree) -> bool:
        judged = self.content["tree"]
        return bool(now.hash(without=set(judged["outputs"])) == judged["hash"])

    def apply_waivers(self) -> None:
        waivers.apply(self.flags, waivers.for_flags(self.flags, self.state.root, self.base))
        self.content["flags"] = [asdict(flag) for flag in self.flags]
        self.content["verdict"] = "complete" if self.complete else "blocked"

    def require_fresh(self, given_base: str | None, now: tree.Tree | None = None) -> None:
        repository, content = Repository(self.state.root), self.content
        now = now or tree.working(repository)
        if not self.is_of(now):
            raise NoVerdict(f"the evidence is stale: files changed after the last run. {RERUN}")
        self._require_terms()
        found = base.find(repository, given_base, content["project"], now)
        judged = self.base
        found.require_here()
        # With nothing to branch from, committing a complete tree moves the base up to it.
        moved_up = found.accepted and content["base"]["accepted"] and self.complete
        if found.commit != judged and not moved_up:
            raise NoVerdict(
                f"the evidence is against {content['base']['name']} ({(judged or 'nothing')[:7]}), "
                f"but the base is {found.name} ({(found.commit or 'nothing')[:7]}). {RERUN} "
                "If you chose that base yourself, name it here too, with --base."
            )

    def require_every_member(self, now: tree.Tree) -> None:
        """For a verdict on a monorepo as a whole."""
        roster = self._roster(now)
        if self._waits_for_others and (pending := roster.pending_beside(self.content)):
            place = f"{pending[0]}/" if pending[0] else "the tests at the top"
            raise NoVerdict(
                f"the change reaches {place} too, with no complete verdict. "
                "Run `reflexion verify --run`."
            )
        self._borrow_from(roster)

    def members_pending(self, now: tree.Tree) -> list[str]:
        return self._roster(now).pending_beside(self.content)

    def add_what_members_waived(self, now: tree.Tree) -> None:
        self._borrow_from(self._roster(now))

    def flags_of_other_members(self, now: tree.Tree) -> list[Flag]:
        return self._roster(now).flags_beside(self.content["project"])

    @property
    def _waits_for_others(self) -> bool:
        """A member that ran on its own may lack only what another's tests will supply."""
        lacking = {flag.rule for flag in self.flags if flag.blocks}
        return not lacking or (lacking <= _SHARED and IN_TURN not in self.content["command"])

    def _roster(self, now: tree.Tree) -> Roster:
        terms = self.content["task"] and self.content["task"]["terms"]
        return Roster(now, self.base, terms, self.content["tree"]["outputs"])

    def _borrow_from(self, roster: Roster) -> None:
        """To be shown, and not to be saved."""
        self.other_counts = roster.beside(self.content["project"], "counts")
        known = {flag.fingerprint for flag in self.flags}
        for flag in roster.flags_beside(self.content["project"]):
            if flag.waived and flag.fingerprint not in known:
                known.add(flag.fingerprint)
                self.flags.append(flag)
                self.content["flags"].append(asdict(flag))
                self.has_others_waivers = True

    def _require_terms(self) -> None:
        task, judged = assignment.latest(self.state), self.content["task"]
        asked: list[tuple[str, str] | None] = (
            [(task.id, task.terms)] if task and not task.abandoned else []
        )
        # A closed task asks nothing more, and what was gathered for it stands.
        asked += [None] if not (task and task.is_open) else []
        if (judged and (judged["id"], judged["terms"])) not in asked:
            raise NoVerdict(f"the evidence is stale: the task changed after the last run. {RERUN}")


def _require_shape(content: object) -> None:
    """The fields that the summary does not show. pydantic would double the time of `verify`."""
    match content:
        case {
            "tree": {"hash": str(), "outputs": [*outputs]},
            "base": {"accepted": bool()},
            "command": [*command],
            "flags": [*flags],
            "folder": str(),
            "project": str(),
            "task": None | {"id": str(), "terms": str()},
        }:
            names = (flag[key] for flag in flags for key in ("id", "rule", "fingerprint"))
            if all(isinstance(word, str) for word in (*outputs, *command, *names)):
                return
    raise ValueError("a field is missing, or of the wrong kind")
