"""A repository has one bundle, so the verdicts on a monorepo's members are noted here."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from typing import Any

from pytest_reflexion import settings, waivers
from pytest_reflexion.change import ledger
from pytest_reflexion.change.members import TOP, Members, is_monorepo
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.flags import Flag
from pytest_reflexion.report.view import Json
from pytest_reflexion.state import digest


class Roster:
    """Of one tree against one base, on a task's `terms`. The last run wrote the `outputs`."""

    def __init__(
        self, now: Tree, base: str | None, terms: str | None, outputs: Collection[str] = ()
    ) -> None:
        self._now, self._base, self._state = now, base, now.repository.state
        self._key, self._runs = "", dict[str, Any]()
        if is_monorepo(now):
            noted = self._state.recall("members")
            # What one member's run leaves behind must not make another's verdict stale.
            self._outputs = {*outputs, *now.untracked.intersection(noted.get("outputs", ()))}
            self._key = digest(now.hash(without=self._outputs), base, terms)
            self._runs = noted.get(self._key, {})

    def note(self, bundle: Json, test_files: Iterable[str]) -> None:
        """Flags are kept in place of the verdict, since waivers come and go."""
        if self._key:
            grave = [Flag(**flag) for flag in bundle["flags"] if flag["severity"] == "block"]
            final = [flag for flag in grave if not (flag.waivable or flag.lifted_by)]
            files = bundle["coverage"]["files"] if bundle["coverage"] else {}
            self._runs[bundle["project"]] = {
                "flags": [*map(asdict, final[:1] or grave)],
                "ran": sorted(self.taken_in(bundle["project"], test_files)),
                "covered": {path: file["covered"] for path, file in files.items()},
                "counts": bundle["tests"]["counts"],
                "proofs": bundle["task"] and bundle["task"]["proofs"],
            }
            self._state.record("members", {self._key: self._runs, "outputs": sorted(self._outputs)})

    def accept(self, bundle: Json) -> None:
        """Let a commit of this complete tree become the base, once every member agrees."""
        # Against a base of one's choice, anything is complete.
        if not (bundle["base"]["given"] or self.pending_beside(bundle)):
            judged = bundle["tree"]
            ledger.note(self._now.repository, "complete", judged["hash"], judged["outputs"])

    def beside(self, member: str, what: str) -> list[Json]:
        """The other members' `covered` lines, `counts` or `proofs`."""
        return [run[what] for other, run in self._runs.items() if other != member and run[what]]

    def flags_beside(self, member: str) -> list[Flag]:
        return [flag for other in self._runs if other != member for flag in self._flags(other)]

    def passed(self) -> set[str]:
        return {member for member in self._runs if not any(f.blocks for f in self._flags(member))}

    def pending_beside(self, bundle: Json) -> list[str]:
        changed = {f[key] for f in bundle["change"] for key in ("path", "old_path") if f[key]}
        return self.pending(changed, but=[bundle["project"]])

    def pending(self, changed: Collection[str], but: Collection[str] = ()) -> list[str]:
        """The members with tests that the change reaches, and that lack a complete verdict."""
        passed = self.passed()
        ran = set().union(*(self._runs[each]["ran"] for each in passed))
        return self.reached(changed, (ran - self._runs.keys()) | passed | set(but))

    def heard(self) -> set[str]:
        """Those whose tests have all run and passed, whatever the verdict."""
        runs = (run for run in self._runs.values() if all(f["waivable"] for f in run["flags"]))
        return set().union(*(run["ran"] for run in runs))

    def taken_in(self, member: str, test_files: Iterable[str]) -> set[str]:
        """Those whose tests a run in `member` has all met."""
        within = Members(self._now, ()).wholly_among(set(test_files)) if self._key else set()
        return within | {member}

    def reached(self, changed: Collection[str], but: set[str]) -> list[str]:
        """The other members with tests that the change reaches."""
        if not self._key:
            return []
        key = digest("pending", self._key, sorted(changed), sorted(but))
        if not isinstance(found := self._state.cached(key), list):
            found = self._wanted(Members(self._now, changed), but)
            self._state.keep(key, found)
        return list(found)

    def _wanted(self, members: Members, vouched_for: set[str]) -> list[str]:
        if members.with_tests <= vouched_for:
            return []
        wanted = members.reached() & members.with_tests - vouched_for
        if TOP in vouched_for:
            wanted = set(filter(members.is_proper, wanted))
        # The base's word, since the change cannot set its rules.
        rules = settings.in_first_of(self._as_on_the_base("pyproject.toml") if wanted else [])
        return sorted(each for each in wanted if not (each and rules.excludes(f"{each}/")))

    def _flags(self, member: str) -> list[Flag]:
        found = [Flag(**flag) for flag in self._runs[member]["flags"]]
        waivers.apply(
            found, waivers.for_flags(found, self._state.root, self._base) if found else []
        )
        return found

    def _as_on_the_base(self, path: str) -> Collection[bytes]:
        return self._now.repository.blobs([f"{self._base}:{path}"] if self._base else []).values()
