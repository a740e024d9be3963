"""For an open task: which tests bear out its requirements, and which show its bug."""

import ast
import re
from functools import cached_property

from pytest_reflexion.assignment import Item, Task
from pytest_reflexion.change import tree
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.footprint import Footprint
from pytest_reflexion.change.module import Module, Unit
from pytest_reflexion.change.syntax import words
from pytest_reflexion.errors import UserError
from pytest_reflexion.evidence import Fulfilment, Proof
from pytest_reflexion.flags import some
from pytest_reflexion.observation import (
    FAILED,
    INTEGRATION,
    OUTCOMES,
    PASSED,
    Failure,
    Observation,
    names_test,
)
from pytest_reflexion.observe.brief import Selection, functions_of
from pytest_reflexion.replay.runner import NoReplay, Runner

_MOST_TRACED = 25  # test functions for each requirement; new and edited ones come first
_INTEGRATION = re.compile(r"(?<![a-z])(?:integration|e2e|end.?to.?end|acceptance|functional)", re.I)
_DOCS = re.compile(r"\.(?:md|rst|adoc)$|(?:^|/)(?:docs?/.*\.(?:txt|html|ipynb)|README|CHANGE\w+)$")


class Prover:
    def __init__(self, task: Task, change: Change, run: Observation, runner: Runner) -> None:
        self._task, self._change, self._run, self._runner = task, change, run, runner
        self._earlier = set(task.earlier_units)
        self._files = {
            file.path: file
            for file in change.files
            if task.earlier_files.get(file.path) != change.after.blobs.get(file.path, "")
        }
        self._passed = list(run.ids(PASSED))

    def fulfilment(self) -> Fulfilment:
        task = self._task
        claims = {item.id: self._claiming(item) for item in task.requirements}
        integration = self._integration_tests() if task.complexity == "complex" else []
        problem = self._trace([self._best(tests) for tests in (*claims.values(), integration)])
        return Fulfilment(
            requirements={i.id: self._proof(i, claims[i.id], problem) for i in task.requirements},
            new_tests=self._new_tests,
            reproduction=self._reproduction() if task.needs_reproduction else None,
            integration=self._runs_the_change(integration),
            docs=[path for path, f in self._files.items() if f.added_lines and _DOCS.search(path)],
        )

    @cached_property
    def _new_tests(self) -> list[str]:
        """The passing functions that the change wrote, or edited."""
        units = [
            (file.path, unit)
            for file in self._change.test_side
            for unit in file.new_units
            if file.mark(unit) not in self._earlier
        ]
        written = {(path, unit.qualname) for path, unit in units}
        # A new row in a table of parameters is a new test too.
        tables = {(path, name) for path, unit in units if not unit.is_import for name in unit.names}
        return [
            key
            for key, test in self._run.tests.items()
            if test.path in self._change.by_path and test.cases_that(PASSED)
            if (test.home, test.qualname) in written
            or ("" not in test.cases and tables & self._decorating(test.home, test.name))
        ]

    def _decorating(self, path: str, name: str) -> set[tuple[str, str]]:
        function = self._change.after.module(path).functions.get(name.replace("::", "."))
        return {(path, word) for word in words(*function.decorator_list)} if function else set()

    def _claiming(self, item: Item) -> list[str]:
        marked = [test for name in (item.id, item.text) for test in self._run.claims.get(name, ())]
        return marked + self._named(item.tests)

    def _named(self, names: list[str]) -> list[str]:
        every = self._run.ids(set(OUTCOMES)) if names else ()
        return [test for test in every if any(names_test(name, test) for name in names)]

    def _integration_tests(self) -> list[str]:
        by_name = [test for test in self._passed if _INTEGRATION.search(test.partition("[")[0])]
        marked = self._run.claims.get(INTEGRATION, [])
        return self._named(self._task.integration_tests) + marked + by_name

    def _best(self, tests: list[str]) -> list[str]:
        keys = {test.partition("[")[0]: None for test in tests if self._run.outcome(test) in PASSED}
        new = set(self._new_tests)
        return sorted(keys, key=lambda key: key not in new)[:_MOST_TRACED]

    def _trace(self, groups: list[list[str]]) -> str | None:
        """Run these once more, each under a tracer of its own. Return why that failed."""
        self._ran: dict[str, dict[str, set[int]]] = {}
        if keys := [key for group in groups for key in group]:
            try:
                selection = Selection(functions_of(keys), by_test=True)
                self._ran = self._runner.run(self._change.after, selection).lines_by_test
            except NoReplay as error:
                return f"its tests could not be traced: {error}"
        return None

    @cached_property
    def _footprint(self) -> Footprint:
        return Footprint(self._change, self._task.type == "test", self._earlier)

    def _runs_the_change(self, tests: list[str]) -> Proof:
        for key in self._best(tests):
            if place := self._footprint.met_by(self._ran.get(key, {})):
                return Proof(True, f"{key} passes, and runs {place}")
        if best := self._best(tests):
            return Proof(False, f"no changed line is run by {some(best)}")
        return Proof(False, "no such test passed")

    def _proof(self, item: Item, tests: list[str], problem: str | None) -> Proof:
        if failed := [test for test in tests if self._run.outcome(test) in FAILED]:
            return Proof(False, f"{some(failed)} failed", failing=True)
        if (proof := self._runs_the_change(tests)).holds:
            return proof
        reasons = [problem or proof.detail] if self._best(tests) else []
        for path in item.files:
            if path not in self._files:
                reasons.append(f"{path} is unchanged")
            elif self._is_code(path):
                reasons.append(f"{path} is code, which takes a test")
            else:
                return Proof(True, f"{path} is changed")
        if tests and not self._best(tests):
            reasons.append(f"{tests[0]} was {self._run.outcome(tests[0])}")
        elif item.tests and not tests:
            reasons.append(f"there is no test {some(item.tests)}")
        return Proof(False, "; ".join(reasons) or "no test claims it")

    def _is_code(self, path: str) -> bool:
        """A new docstring is not, nor is any comment where the task is about words."""
        file = self._files[path]
        if not (file.is_python and file.new_path) or self._change.roles.is_tooling(path):
            return False
        is_reworded = ast.dump(file.old.tree) != ast.dump(file.new.tree)
        return bool(file.new_units) or not (is_reworded or self._task.type in ("docs", "typo"))

    def _reproduction(self) -> Proof:
        """Today's tests on the old source: the base's, or that at which the task began."""
        if not self._new_tests:
            return Proof(False, "no new test passes")
        change, why = self._change, "there is no base to try it on"
        for commit in dict.fromkeys(filter(None, [change.base.commit, self._task.pin.head])):
            try:
                seen = self._on_the_source_of(commit)
            except (NoReplay, UserError) as error:
                why = f"the new tests could not be run on the base's source: {error}"
                continue
            for failure in seen.failures:
                if self._shows_the_bug(failure):
                    return Proof(True, f"{failure.test} fails on {commit[:7]}: {failure.headline}")
            why = f"{some(self._new_tests)} passed on the base's source too"
            if seen.failures:
                why = "on the base's source, the new tests only lack what the change adds"
            for error_ in seen.collection_errors[:1]:
                why = f"{error_.test} cannot be imported on the base's source, which shows no bug"
        return Proof(False, why)

    def _shows_the_bug(self, failure: Failure) -> bool:
        lacks_a_name = failure.chain[:1] in (["AttributeError"], ["ImportError"])
        lacks_a_name &= bool(
            failure.origin and self._change.roles.is_test_side(failure.origin.path)
        )
        added = {
            name for file in self._change.source for unit in _additions(file) for name in unit.names
        }
        if lacks_a_name and added.intersection(re.findall(r"'(\w+)'", failure.headline)[-1:]):
            return False
        return failure.key in self._new_tests and self._run.outcome(failure.test) in PASSED

    def _on_the_source_of(self, commit: str) -> Observation:
        now, old = self._change.after, tree.committed(self._change.repository, commit)
        differing = old.differences(now)
        overlay = {
            path: _whole(now, path) if path in now else None
            for path in filter(self._change.roles.is_test_side, differing)
        }
        # What is merely new goes along, so that a test neither fails nor breaks for want of it.
        for file in self._change.source:
            new = [unit.node for unit in _additions(file) if not unit.scope]
            if file.path not in old and file.new_path:
                overlay[file.path] = now.read(file.path)
            elif new and file.path in differing:
                text = f"{old.module(file.path).text}\n{ast.unparse(ast.Module(new, []))}\n"
                overlay[file.path] = Module(file.path, text).encoded()
        selection, settings = (
            Selection(functions_of(self._new_tests)),
            self._change.configs("pytest")[1],
        )
        return self._runner.run(
            old, selection, overlay, settings if settings.path in differing else None
        )


def _whole(now: tree.Tree, path: str) -> bytes:
    """A tree reads no more than the start of a large file."""
    file = now.repository.root / path
    return file.read_bytes() if file.is_file() else b""


def _additions(file: ChangedFile) -> list[Unit]:
    """Units under names that the old file neither had nor used. A missing one may be the bug."""
    known = set(re.findall(r"\w+", file.old.text))
    units = (unit for unit in file.new_units if getattr(unit.node, "module", "") != "__future__")
    return [unit for unit in units if not known.issuperset(unit.names)]
