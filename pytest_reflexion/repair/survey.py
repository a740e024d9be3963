"""Find what fails, cure what the memory can, and split the rest into independent jobs."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from pytest_reflexion.errors import UserError
from pytest_reflexion.memory.records import Fix
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import (
    OUTCOMES,
    PASSED,
    Failure,
    Observation,
    by_cause,
    names_test,
)
from pytest_reflexion.observe.brief import Files, functions_of
from pytest_reflexion.repair import knowledge, suspects
from pytest_reflexion.repair.job import Job
from pytest_reflexion.repair.suspects import Place, Spectrum
from pytest_reflexion.repair.workbench import Trial, Workbench
from pytest_reflexion.replay.runner import NoReplay

_TRACED_FOR_A_CAUSE = 4  # test functions
_MOST_TRACED = 120  # of the failing ones, and again of the passing ones


@dataclass(frozen=True)
class Order:
    """What the user asked for. With no tests, it is about all of them."""

    task: str
    tests: list[str]

    def covers(self, test: str) -> bool:
        """A file that cannot be collected fails for each test in it."""
        return not self.tests or any(
            names_test(name, test) or names_test(test, name) or test.endswith("conftest.py")
            for name in self.tests
        )


class Survey:
    def __init__(
        self, bench: Workbench, store: Store, orders: list[Order], tell: Callable[[str], None]
    ) -> None:
        self._bench, self._store, self._orders, self._tell = bench, store, orders, tell
        self._change = bench.change
        self._seen = self._first_run()
        self.wanted = [f for f in self._seen.failures if any(o.covers(f.test) for o in orders)]
        self.tolerated = {f.test for f in self._seen.failures} - {f.test for f in self.wanted}
        self.known: list[Fix] = []
        self.trial = Trial({}, self.wanted)

    def try_known_fixes(self) -> None:
        """Again after each that helps, since one bug may hide another."""
        tried: set[tuple[str, int]] = set()
        while better := self._next_known_fix(tried):
            self.trial = better
        for failure, *_ in by_cause(self.trial.failures):
            for link in self._store.links(failure.signature)[:1]:
                if not self._store.is_own(link.fix.id):
                    advice = f"Read it first: reflexion apply --dry-run {link.fix.id}"
                    self._tell(f"{failure.name} has a shared fix, which is not run. {advice}")

    def jobs(self) -> list[Job]:
        """Failures whose likeliest places overlap are one job, as are those of one task."""
        spectrum = self._trace(self.trial)
        clusters: list[tuple[set[object], list[Failure], Counter[Place]]] = []
        for group in by_cause(self.trial.failures):
            ranked = suspects.rank(group, spectrum, self._change)
            order = next((o for o in self._orders if o.covers(group[0].test)), self._orders[0])
            marks: set[object] = {order.task} if order.task else {*dict(ranked.most_common(2))}
            for other in [cluster for cluster in clusters if cluster[0] & marks]:
                clusters.remove(other)
                marks, group, ranked = marks | other[0], other[1] + group, ranked | other[2]
            clusters.append((marks, group, ranked))
        return [
            self.job(
                next((m for m in marks if isinstance(m, str)), ""),
                Trial(self.trial.patch, group),
                ranked,
            )
            for marks, group, ranked in clusters
        ]

    def job(self, task: str, trial: Trial, ranked: Counter[Place] | None = None) -> Job:
        failures = trial.failures
        if ranked is None:
            ranked = (
                suspects.rank(failures, self._trace(trial), self._change) if failures else Counter()
            )
        more = f" and {len(failures) - 1} more" * (len(failures) > 1)
        name = failures[0].name + more if failures else "the gate"
        return Job(
            name,
            task,
            failures,
            trial,
            ranked,
            list(knowledge.hints(self._store, failures, self._change)),
        )

    def _trace(self, trial: Trial) -> Spectrum:
        groups = [list(dict.fromkeys(f.key for f in group)) for group in by_cause(trial.failures)]
        red = [key for group in groups for key in group[:_TRACED_FOR_A_CAUSE] if "::" in key]
        failing = {failure.key for failure in trial.failures}
        ran: suspects.Ran = {}
        if red:
            files = functions_of([*red[:_MOST_TRACED], *self._passing(trial, failing)])
            with suppress(NoReplay):  # the traceback and the change still say where to look
                ran = self._bench.run(trial.patch, files, by_test=True).lines_by_test
        return Spectrum(ran, failing, self._change.after)

    def _passing(self, trial: Trial, failing: set[str]) -> list[str]:
        """Neighbours of the failing tests, evenly spread. Long tables would take too long."""
        paths = {failure.path for failure in trial.failures}
        keys = [
            key
            for key, test in self._seen.tests.items()
            if test.path in paths and key not in failing and len(test.cases) <= 100
            if set(test.cases.values()) <= PASSED
        ]
        return keys[:: len(keys) // _MOST_TRACED + 1]

    def _first_run(self) -> Observation:
        names = [name for order in self._orders for name in order.tests]
        try:
            seen = self._bench.run(
                {}, self._files(names) if all(o.tests for o in self._orders) else None
            )
        except NoReplay as error:
            raise UserError(
                f"the tests could not be run in a scratch tree: {error}. For a slow suite, raise "
                "--test-timeout. A test that hangs must be made to fail, as pytest-timeout does."
            ) from error
        if seen.interruption:
            raise UserError(f"the tests did not finish: {seen.interruption}.")
        every = [*seen.ids(set(OUTCOMES)), *(failure.test for failure in seen.failures)]
        for name in names:
            if not any(map(Order("", [name]).covers, every)):
                raise UserError(f"there is no test {name!r}.")
        return seen

    def _files(self, names: list[str]) -> Files | None:
        """None where a name is bare, and could be anywhere."""
        tree, roles = self._change.after, self._change.roles
        paths = [name.partition("::")[0] for name in names]
        inside = [p for p in tree.python_files if any(p.startswith(f"{path}/") for path in paths)]
        files = [path for path in paths if path in tree] + [
            *filter(roles.looks_like_test_module, inside)
        ]
        if not all(any(names_test(path, file) for file in files) for path in paths):
            return None
        self._bench.look_in(files)
        return dict.fromkeys(files)

    def _next_known_fix(self, tried: set[tuple[str, int]]) -> Trial | None:
        own = {failure.test for failure in self.wanted}
        for failure, *_ in by_cause(self.trial.failures):
            for fix, patch in knowledge.known_fixes(
                self._store, failure, self.trial.patch, self._change
            ):
                if (fix.id, len(self.known)) not in tried:
                    tried.add((fix.id, len(self.known)))
                    trial = self._bench.trial(patch, own, self.tolerated)
                    helped = trial.score < self.trial.score
                    said = (
                        f"it helps. If it is wrong: reflexion memory forget {fix.id}"
                        if helped
                        else "no help"
                    )
                    self._tell(f"{failure.name}, known fix {fix.id}: {said}")
                    if helped:
                        self.known.append(fix)
                        return trial
        return None
