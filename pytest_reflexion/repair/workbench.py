"""Try patches in scratch trees. The user's own is only ever read."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pytest_reflexion import process, waivers
from pytest_reflexion.change.change import Change
from pytest_reflexion.errors import UserError
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import Flag
from pytest_reflexion.observation import FAILED, PASSED, Failure, Observation
from pytest_reflexion.observe.brief import Files, Selection
from pytest_reflexion.observe.invocation import Invocation
from pytest_reflexion.redact import redact
from pytest_reflexion.repair import patches
from pytest_reflexion.repair.patches import Patch
from pytest_reflexion.replay import scratch
from pytest_reflexion.replay.runner import NoReplay, Runner
from pytest_reflexion.rules import GROUPS
from pytest_reflexion.settings import Settings
from pytest_reflexion.state import TASK_FILE, State
from pytest_reflexion.verdict import LastRun


@dataclass(frozen=True)
class Trial:
    """How a patch fared."""

    patch: Patch
    failures: list[Failure]
    objections: tuple[str, ...] = ()  # the gate's
    void: str = ""  # it cheats, or gave no result

    @property
    def score(self) -> tuple[int, ...]:
        """Lower is better."""
        uncollected = sum(failure.phase == "collect" for failure in self.failures)
        failing = len({failure.test for failure in self.failures})
        return (bool(self.void), uncollected, failing, len(self.objections))

    @property
    def is_solved(self) -> bool:
        return not any(self.score)


def describe(flag: Flag) -> str:
    return f"{flag.path}:{flag.line or 1} {flag.rule}: {flag.message}"


class Workbench:
    def __init__(
        self, change: Change, settings: Settings, folder: Path, keys: Collection[str], limit: float
    ) -> None:
        self.change, self._settings, self._folder, self._limit = change, settings, folder, limit
        self._root = change.repository.root
        start = self._root / change.project
        self._runner = Runner(
            change, Observation(), Invocation([], []), start, folder, settings.suite
        )
        self._runner.limit = limit
        self._without_keys = self._env_files_without(keys)

    def look_in(self, paths: Iterable[str]) -> None:
        """Beside pytest's `testpaths`."""
        self._runner.paths = [
            str(Path(path).relative_to(self.change.project))
            for path in paths
            if path.startswith(self.change.project)
        ]

    def run(self, patch: Patch, files: Files | None, *, by_test: bool = False) -> Observation:
        selection = Selection(files, by_test=by_test)
        return self._runner.run(self.change.after, selection, self._without_keys | patch)

    def trial(self, patch: Patch, own: Collection[str], tolerated: Collection[str]) -> Trial:
        """Run the `own` tests, which must pass, and their neighbours, which must not break."""
        if cheats := self._cheats(patch):
            return Trial(patch, [], void=f"it was refused as a shortcut: {'; '.join(cheats)}")
        try:
            seen = self.run(patch, dict.fromkeys(test.partition("::")[0] for test in own))
        except NoReplay as error:
            return Trial(patch, [], void=f"the tests gave no result: {error}")
        failures = [failure for failure in seen.failures if failure.test not in tolerated]
        evaded = [test for test in own if "::" in test and _is_evaded(test, seen)]
        evaded += [path for path in own if path in seen.skips] + [*seen.forged, *seen.masked]
        if seen.interruption or (evaded and not seen.collection_errors):
            return Trial(patch, [], void=seen.interruption or f"{evaded[0]} did not really run")
        return Trial(patch, failures)

    def gate(self, patch: Patch) -> LastRun:
        """The whole gate, against the true base, and with the user's waivers alone."""
        change = self.change
        with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder:
            root = Path(folder) / self._root.name
            scratch.build(
                change.after, root, self._without_keys | patch, history=bool(change.base.commit)
            )
            self._lend_state(State(root))
            command = [sys.executable, "-m", "pytest", "--reflexion", "-q", "--tb=no"]
            command += [
                *self._runner.suite,
                *[f"--reflexion-base={change.base.commit}"] * bool(change.base.commit),
            ]
            env = self._runner.variables(change.after, root) | _APART
            limit = self._limit + self._settings.timeout
            result = process.run(command, root / change.project, timeout=limit, env=env)
            if not State(root).bundle.exists():
                raise UserError(f"the gate left no verdict: {redact(result.last_words(2))}")
            judged = LastRun.load(root)
        for flag in judged.flags:
            flag.message = flag.message.replace(f"{root}{os.sep}", "")
        judged.state = change.repository.state
        judged.apply_waivers()
        judged.content["base"]["name"] = change.base.name
        return judged

    def _cheats(self, patch: Patch) -> list[str]:
        """The hollow-source rules, with today's tests as the promises, committed or not."""
        now = self.change.after
        edit = Change(self.change.base, now, patches.applied(now, patch), self.change.project)
        evidence = Evidence(edit, self._settings, Observation())
        return [
            f"{sighting.path}:{sighting.line} {rule.id}: {sighting.message}"
            for rule in GROUPS["Hollow source"]
            for sighting in rule.detect(evidence)
            if (sighting.severity or rule.severity) == "block"
        ]

    def _lend_state(self, state: State) -> None:
        ours = self.change.repository.state
        state.prepare()
        with suppress(OSError):
            shutil.copy(ours.folder / TASK_FILE, state.folder)
        with suppress(OSError):
            shutil.copytree(
                self._root / waivers.FOLDER, state.root / waivers.FOLDER, dirs_exist_ok=True
            )
        for cache in ours.cache.glob("mypy-*"):
            with suppress(OSError):
                shutil.copytree(cache, state.cache / cache.name)

    def _env_files_without(self, keys: Collection[str]) -> Patch:
        """Ignored files are copied into a scratch tree, and a key is often kept in one."""
        listed = self.change.repository.ignored() + list(self.change.after.blobs) if keys else []
        overlay: Patch = {}
        for path in (path for path in listed if ".env" in path.rpartition("/")[2]):
            with suppress(OSError):
                content = original = (self._root / path).read_bytes()
                for key in keys:
                    content = content.replace(key.encode(), b"")
                overlay |= {path: content} if content != original else {}
        return overlay


# The scratch run is no CI job's result, and what it learns is ours to keep or not.
_APART = dict.fromkeys(["GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "PYTEST_ADDOPTS"])


def _is_evaded(test: str, seen: Observation) -> bool:
    """An id may differ from run to run, and then its function answers for it."""
    function = seen.tests.get(test.partition("[")[0])
    outcomes = {seen.outcome(test)} - {None} or set(function.cases.values() if function else ())
    return not outcomes & (PASSED | FAILED)
