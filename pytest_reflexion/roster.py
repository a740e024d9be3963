"""A repository has one bundle, so the verdicts on a monorepo's members are noted here."""

from collections.abc import Collection
from dataclasses import asdict

from pytest_reflexion import waivers
from pytest_reflexion.change.members import TOP, Members, is_monorepo
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.flags import Flag
from pytest_reflexion.state import digest


class Roster:
    """Of one tree against one base."""

    def __init__(self, now: Tree, base: str | None) -> None:
        self._now, self._state = now, now.repository.state
        # Without what one member's run may leave behind for the next.
        litter = {path for path in now.untracked if not path.endswith(".py")}
        self._key = digest(now.hash(without=litter), base) if is_monorepo(now) else None
        self._runs = self._state.recall("members").get(self._key, {}) if self._key else {}

    def note(self, member: str, flags: list[Flag], test_files: Collection[str]) -> None:
        """Flags are kept in place of the verdict, since waivers come and go."""
        if self._key:
            self._runs.pop(member, None)
            grave = [flag for flag in flags if flag.severity == "block"]
            if all(flag.waivable or flag.lifted_by for flag in grave):
                ran = {member, *map(Members(self._now, ()).of, test_files)}
                self._runs[member] = {"flags": [*map(asdict, grave)], "ran": sorted(ran)}
            self._state.record("members", {self._key: self._runs})

    def flags(self, member: str) -> list[Flag]:
        found = [Flag(**flag) for flag in self._runs[member]["flags"]]
        waivers.apply(found, waivers.load(self._state.root) if found else [])
        return found

    def flags_beside(self, member: str) -> list[Flag]:
        return [flag for other in self._runs if other != member for flag in self.flags(other)]

    def passed(self) -> set[str]:
        return {member for member in self._runs if not any(f.blocks for f in self.flags(member))}

    def pending(self, changed: Collection[str], but: str | None = None) -> list[str]:
        """The members with tests that the change reaches, and that lack a complete verdict."""
        if not self._key:
            return []
        members = Members(self._now, changed)
        passed = self.passed() | ({but} if but is not None else set())
        ran = passed.union(*(self._runs[each]["ran"] for each in passed & self._runs.keys()))
        if members.with_tests <= ran:
            return []
        reached = members.beyond_the_top() if TOP in passed else members.reached()
        return sorted(reached & members.with_tests - ran)
