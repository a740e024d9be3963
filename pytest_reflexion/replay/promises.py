"""Find out what became of the base's tests, by running them."""

from collections.abc import Iterable
from dataclasses import replace

from pytest_reflexion import environment
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import Config
from pytest_reflexion.change.module import Module
from pytest_reflexion.evidence import Lost, Promises, Witness
from pytest_reflexion.observation import FAILED, PASSED, RAN, Failure, Observation, function_of
from pytest_reflexion.observe.brief import Selection, functions_of
from pytest_reflexion.replay import doctests, scratch
from pytest_reflexion.replay.affected import Affected, affected, settings_changed
from pytest_reflexion.replay.rewrite import old_form
from pytest_reflexion.replay.runner import NoReplay, Runner
from pytest_reflexion.state import digest

_MOST_FLUKES = 3  # more tests than this do not fail together by chance
_STRICT_XPASS = "[XPASS(strict)]"


class Inquiry:
    def __init__(self, change: Change, run: Observation, runner: Runner) -> None:
        self._change, self._run, self._runner = change, run, runner
        self._state = change.repository.state
        self._moved = change.new_paths
        self._circumstances = digest(
            environment.stamp(), change.project, runner.options, runner.suite
        )
        self._promises = Promises(inquired=True)

    def conduct(self, witnesses: list[Witness]) -> Promises:
        if self._change.base.commit and self._change.files:
            for step in (self._replay, self._try_the_base):
                try:
                    step()
                except NoReplay as error:
                    edited = self._change.test_side or self._change.files
                    self._promises.doubts.append((edited[0].path, str(error)))
        self._recall(witnesses)
        return self._promises

    def spot_check(self, tests: list[str]) -> Promises:
        """In a partial run, replay only these, so that the memory learns from no weakened test."""
        parts = ((self._change.old_path(t.partition("::")[0]), t.partition("::")[2]) for t in tests)
        before = self._change.before
        files = functions_of(
            f"{old}::{name}" for old, name in parts if name and old in before.blobs
        )
        touched = affected(self._change) if files else {}
        if touched is None or touched.keys() & files.keys():
            try:
                settings = self._base_settings()
                seen = self._runner.run(
                    self._change.after, Selection(files), self._overlay(), settings
                )
                self._promises.broken = seen.failures
            except NoReplay:
                self._promises.inquired = False
        return self._promises

    def _base_settings(self) -> Config | None:
        return self._change.configs("pytest")[0] if settings_changed(self._change) else None

    def _replay(self) -> None:
        """Run the base's form of the affected tests against the new source."""
        # A conftest that git ignores is in no diff, and the scratch tree leaves it out.
        unseen = [path for path in self._run.modules if path not in self._change.after]
        hidden = [path for path in unseen if path.endswith("conftest.py")]
        files, overlay = None if hidden else affected(self._change), self._overlay()
        if files is not None:
            with_doctests = {test.path for test in self._run.tests.values() if test.doctest}
            collects = with_doctests or "--doctest-modules" in self._options_text()
            grafted = [f.path for f in self._change.source if f.path in overlay and collects]
            files = {self._change.carried_along(path): names for path, names in files.items()}
            files |= dict.fromkeys(grafted)
        if files == {}:
            return
        tree_hash = self._change.after.hash()
        key = digest("replay", self._change.base.commit, tree_hash, self._circumstances)
        if known := self._state.cached(key):
            self._promises.replayed, self._promises.unchecked = known
            return
        seen, failures, ours = self._replay_and_control(files, overlay)
        if ours and files is not None:  # the chosen tests may lean on others that ran before them
            seen, failures, ours = self._replay_and_control(None, overlay)
        self._promises.replayed = sum(1 for _ in seen.ids(RAN))
        self._promises.unchecked = self._edited_but_idle(seen)
        self._promises.broken += [failure for failure in failures if failure not in ours]
        self._promises.doubts += [
            (failure.path, f"{failure.name} fails there in its new form too: {failure.headline}")
            for failure in ours[:1]
        ]
        if seen.interruption:
            raise NoReplay(seen.interruption)
        self._note_losses(seen, but={failure.key for failure in failures})
        if not (failures or self._promises.lost):
            self._state.keep(key, (self._promises.replayed, self._promises.unchecked))

    def _edited_but_idle(self, seen: Observation) -> list[str]:
        edited = {(f.old.path, u.qualname) for f in self._change.test_side for u in f.old_units}
        return [
            key
            for key, test in seen.tests.items()
            if (test.home, test.qualname) in edited
            if set(test.cases.values()) <= {"deselected", "skipped"}
            if not ((now := self._run.tests.get(self._today(key))) and now.cases_that(RAN))
        ]

    def _replay_and_control(
        self, files: Affected, overlay: dict[str, bytes | None]
    ) -> tuple[Observation, list[Failure], list[Failure]]:
        """The replay, its failures, and those among them that our own set-up may have caused."""
        change, selection = self._change, self._selection(files)
        seen = self._runner.run(change.after, selection, overlay, self._base_settings())
        failures = [
            failure
            for failure in seen.failures
            if not failure.message.startswith(_STRICT_XPASS)
            and self._run.outcome(self._today(failure.test)) not in FAILED  # flagged as it is
        ]
        failures = self._without_flukes(failures, overlay)
        passing = {self._today(failure.key) for failure in failures} & self._run.tests.keys()
        if not any(self._run.tests[key].cases_that(PASSED) for key in passing):
            return seen, failures, []
        if files is not None:
            selection = Selection({self._moved.get(p, p): names for p, names in files.items()})
        control = self._runner.run(change.after, selection)
        failing = {failure.key for failure in control.failures}
        failing -= {failure.key for failure in self._run.failures}
        return seen, failures, [f for f in failures if self._today(f.key) in failing]

    def _without_flukes(
        self, failures: list[Failure], overlay: dict[str, bytes | None]
    ) -> list[Failure]:
        """A test that passes today, and was not itself edited, must fail twice: it may be flaky."""
        change = self._change
        edited = {unit.names[0] for f in change.test_side for unit in f.old_units if unit.names}
        suspects = {
            failure.key
            for failure in failures
            if function_of(failure.key) not in edited
            if self._run.outcome(self._today(failure.test)) in PASSED
        }
        if not 0 < len(suspects) <= _MOST_FLUKES:
            return failures
        selection = Selection(functions_of(suspects))
        again = self._runner.run(change.after, selection, overlay, self._base_settings())
        flukes = {f.test for f in failures if f.key in suspects and again.outcome(f.test) in PASSED}
        return [failure for failure in failures if failure.test not in flukes]

    def _overlay(self) -> dict[str, bytes | None]:
        change = self._change
        overlay: dict[str, bytes | None] = {
            f.new_path: None for f in change.test_side if f.new_path
        }
        overlay |= dict.fromkeys(self._loaded_as_plugins(overlay), b"")
        data = [f.old_path for f in change.test_side if f.old_path and not f.is_python]
        converted = scratch.as_checked_out(change.before, data)
        for file in change.test_side:
            if file.old_path and file.old_path not in change.before.submodules:
                content = converted.get(file.old_path) or change.before.read(file.old_path)
                place = change.carried_along(file.old_path)
                overlay[place] = old_form(file, content, change)
                # Tests inside a package that was renamed cannot stay behind without it.
                package = file.old.path.partition("/tests/")[0] + "/__init__.py"
                if package in change.before and package not in change.after:
                    overlay[file.path] = overlay.pop(place)
        for file in change.source:
            if grafted := doctests.graft(file, change.renames):
                overlay[file.path] = grafted
        return overlay

    def _loaded_as_plugins(self, paths: Iterable[str]) -> list[str]:
        """pytest would not start without these, so one that the base lacks is left empty."""
        change = self._change
        new = [p for p in paths if p in self._run.modules and p not in change.before]
        if not (new := [path for path in new if not change.roles.looks_like_test_module(path)]):
            return []
        from importlib import metadata  # slow to import

        plugins = [f"{each.module}." for each in metadata.entry_points(group="pytest11")]
        names = {path: f"{change.after.module_name(path)}." for path in new}
        return [path for path in new if any(each.startswith(names[path]) for each in plugins)]

    def _try_the_base(self) -> None:
        """For tests that do not run now, learn on the base's own tree whether they ran there."""
        files = self._files_in_doubt()
        key = digest("base", self._change.base.commit, self._circumstances)
        known: dict[str, dict[str, int]] = self._state.cached(key) or {}
        # Only good news is taken from the cache: a service may have been up then, and down now.
        unknown = [path for path in files if path not in known or self._runs_fewer(known[path])]
        if not unknown:
            return
        seen = self._runner.run(self._change.before, self._selection({p: set() for p in unknown}))
        if seen.interruption:
            raise NoReplay(f"on the base's own tree, {seen.interruption}")
        self._note_losses(seen, but={failure.key for failure in self._promises.broken})
        known |= {path: {} for path in unknown}
        for test in seen.tests.values():
            if test.path in known and (ran := len(test.cases_that(RAN | {"idle"}))):
                known[test.path][test.key] = ran
        self._state.keep(key, known)

    def _runs_fewer(self, counts: dict[str, int]) -> bool:
        now = {key: self._run.tests.get(self._today(key)) for key in counts}
        accounted = {lost.test.key for lost in self._promises.lost}
        accounted |= {failure.key for failure in self._promises.broken}
        return any(
            key not in accounted and (len(test.cases_that(RAN)) if test else 0) < counts[key]
            for key, test in now.items()
        )

    def _files_in_doubt(self) -> set[str]:
        """Where the source, rather than an edit to the tests, may have kept tests from running."""
        change, run = self._change, self._run
        others = [file for file in change.files if not change.roles.is_test_side(file.path)]
        if all(file.path.endswith((".md", ".rst")) for file in others):
            return set()
        idle = {t.path for t in run.tests.values() if set(t.cases.values()) - RAN}
        idle |= {name for name in run.skips if "::" not in name}
        idle |= {f.old.path for f in change.source if ">>> " in f.old.text and f.old_units}
        collected = {test.path for test in run.tests.values()}
        candidates = filter(change.roles.looks_like_test_module, change.before.python_files)
        idle |= {path for path in candidates if path not in collected and path in change.after}
        # Parameters may come from the source's tables, registries or data.
        idle |= {test.path for test in run.tests.values() if "" not in test.cases}
        found = set(map(change.old_path, idle))
        if not any(test.doctest for test in run.tests.values()):
            if "--doctest" not in self._options_text():
                found -= {file.old_path for file in change.source}
        return {path for path in found if path and path.startswith(change.project)}

    def _note_losses(self, seen: Observation, but: set[str]) -> None:
        but = but | {lost.test.key for lost in self._promises.lost}
        for key, test in seen.tests.items():
            ran = test.cases_that(RAN | {"idle"})
            if key in but or not ran:
                continue
            today = self._run.tests.get(self._today(key))
            now = today.cases if today else {}
            # A test marked xfail still passes, but can no longer fail.
            running = {case for case, outcome in now.items() if outcome in RAN}
            running -= {c for c in ran if now.get(c) == "xpassed" and test.cases[c] == "passed"}
            stopped = [case for case in ran if case in now and case not in running]
            # Ids change when parameters are renamed, so only a fall in their number counts.
            if len(running) < len(ran):
                stopped = [case for case in ran if case not in running]
            if stopped:
                outcomes = [now[case] for case in stopped if case in now]
                outcomes += [outcome for outcome in now.values() if outcome not in RAN]
                self._promises.lost.append(Lost(test, stopped, next(iter(outcomes), None)))
            elif thinned := [case for case in ran if self._skips_subtests(key + case, seen)]:
                self._promises.lost.append(Lost(test, thinned, "partly skipped"))

    def _skips_subtests(self, test: str, on_base: Observation) -> bool:
        ran, skipped = on_base.subtests.get(test, (0, 0))
        runs, skips = self._run.subtests.get(self._today(test), (0, 0))
        return runs < ran and skips > skipped

    def _recall(self, witnesses: list[Witness]) -> None:
        """Would a test that failed earlier in this change, and was then edited, still fail?"""
        by_form: dict[str, list[Witness]] = {}
        for witness in witnesses:
            by_form.setdefault(digest(witness.failure.path, witness.files), []).append(witness)
        for group in by_form.values():
            path = group[0].failure.path
            overlay = {name: Module(name, text).encoded() for name, text in group[0].files.items()}
            selection = Selection(functions_of(witness.failure.key for witness in group))
            try:
                seen = self._runner.run(self._change.after, selection, overlay)
            except NoReplay as error:
                self._promises.doubts.append((path, str(error)))
                continue
            again = {(failure.key, failure.signature): failure for failure in seen.failures}
            self._promises.silenced += [
                replace(witness, failure=failure)
                for witness in group
                if (failure := again.get((witness.failure.key, witness.failure.signature)))
            ]

    def _selection(self, files: Affected) -> Selection:
        if files is None:
            return Selection()
        origins = {self._moved.get(path, path): path for path in files}
        settled = {
            f"{origins[test.path]}::{test.name}{case}"
            for test in self._run.tests.values()
            if test.path in origins
            for case in test.cases_that(RAN - {"xpassed"})
        }
        return Selection(files, settled)

    def _today(self, test: str) -> str:
        """A base test's id, after any move of its file and any rename of what it documents."""
        path, separator, name = test.partition("::")
        if "." in name.partition("[")[0] and not name.endswith((".txt", ".rst", ".md")):
            name = self._change.renames.qualname(self._change.renames.follow(name))
        return self._moved.get(path, path) + separator + name

    def _options_text(self) -> str:
        addopts = (
            arg for config in self._change.configs("pytest") for arg in config.items("addopts")
        )
        return " ".join([*addopts, *self._runner.options])
