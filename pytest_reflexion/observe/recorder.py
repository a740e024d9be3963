"""Record each test's outcome, and whether it is the true one."""

import os
import warnings
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_reflexion.observation import FAILED, INTEGRATION, Observation, Test, worst
from pytest_reflexion.observe.failure import describe
from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.redact import include_env_files, known_secrets, may_hold_secret, redact
from pytest_reflexion.state import FOLDER, TASK_FILE

_ENTRY = pytest.StashKey[tuple[Test, str]]()
_ON_PURPOSE = (pytest.skip.Exception, pytest.xfail.Exception, pytest.exit.Exception)


class Recorder:
    """Registered in every process that collects and runs tests."""

    def __init__(self, seen: Observation, locator: Locator, project: Path) -> None:
        self.seen, self._locator, self._project = seen, locator, project
        self._item: pytest.Item | None = None
        self._truth = Truth()
        self._collect_error: BaseException | None = None
        self._collecting = ""
        self._masked: dict[tuple[str, str, str], dict[str, int]] = {}  # ids that now read alike
        include_env_files(locator.root, project)
        self._secrets = known_secrets()

    def entry(self, item: pytest.Item) -> tuple[Test, str]:
        """The test that an item belongs to, and its case."""
        if _ENTRY not in item.stash:
            item.stash[_ENTRY] = self._enter(item)
        return item.stash[_ENTRY]

    def mark(self, items: Sequence[pytest.Item], outcome: str) -> None:
        for item in items:
            test, case = self.entry(item)
            test.cases[case] = outcome

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._collecting, self._collect_error = self._path(collector.path), None
        if isinstance(collector, pytest.File):
            self._secrets = known_secrets()  # a conftest may have loaded more

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        if call.when == "collect" and call.excinfo:
            self._collect_error = call.excinfo.value

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            error = self._collect_error or report.longreprtext
            failure = describe(error, self._collecting, report.nodeid, "collect", self._locator)
            self.seen.failures.append(failure)
        elif report.skipped:
            self.seen.skips[self._collecting] = self._safe(_skip_reason(report))

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.mark([item], "dropped")  # until it turns up among the selected, or the deselected

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self.mark([item for item in items if isinstance(item, pytest.Item)], "deselected")

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.mark(session.items, "unrun")
        if (self._locator.root / FOLDER / TASK_FILE).exists():
            self._note_claims(session.items)
        # Registered after every conftest, so that no wrapper stands between it and the test.
        session.config.pluginmanager.register(self._truth)

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        if path := self._locator.relative(warning_message.filename):
            said = f"{warning_message.category.__name__}: {warning_message.message}"
            if (path, warning_message.lineno) not in self.seen.warnings:
                self.seen.warnings[path, warning_message.lineno] = self._safe(said)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._item = item
        return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._item is None:
            return
        test, case = self.entry(self._item)
        error, really_failed = self._truth.take(report.when)
        if report.when == "setup":
            self._begin_attempt(test, case)
        if report.when != "call" and report.outcome == "passed" and not really_failed:
            return  # a set-up or teardown that went well says nothing about the test
        outcome = _outcome(report)
        if outcome == "rerun":
            self.seen.rerun.add(test.key + case)
        elif outcome in FAILED:
            about = (test.key + case, report.nodeid, report.when, self._locator)
            self.seen.failures.append(describe(error or report.longreprtext, *about))
        elif really_failed and not self._expects_failure(report):
            about = (test.key + case, report.nodeid, report.when, self._locator)
            hidden = self.seen.masked if report.skipped else self.seen.forged
            hidden[test.key + case] = describe(error or "it failed", *about).headline
        if type(report).__name__ == "SubtestReport":
            ran, skipped = self.seen.subtests.get(test.key + case, (0, 0))
            self.seen.subtests[test.key + case] = (
                ran + (not report.skipped),
                skipped + report.skipped,
            )
            if report.skipped:
                return  # the rest of the test still counts
        if outcome in ("skipped", "xfailed"):
            self.seen.skips[test.key + case] = self._safe(_skip_reason(report))
        if outcome != "rerun" and (report.when == "call" or not report.passed):
            test.cases[case] = worst(test.cases[case], outcome)

    def _enter(self, item: pytest.Item) -> tuple[Test, str]:
        path = self._path(item.path)
        name, bracket, case = (item.nodeid.partition("::")[2] or item.name).partition("[")
        # Parameters may come from the environment, and ids are stored and printed.
        if may_hold_secret(case, self._secrets) and (masked := redact(case, self._secrets)) != case:
            twins = self._masked.setdefault((path, name, masked), {})
            number = twins.setdefault(case, len(twins))
            case = f"{masked.removesuffix(']')}-{number}]" if number else masked
        test = self.seen.tests.get(f"{path}::{name}")
        if test is None:
            file, line, _ = item.location
            home = self._locator.relative(os.path.join(self._project, file)) or path  # noqa: PTH118
            test = Test(path, name, home, (line or 0) + 1, hasattr(item, "dtest"))
            self.seen.tests[test.key] = test
        return test, bracket + case

    def _note_claims(self, items: Sequence[pytest.Item]) -> None:
        for item in items:
            test, case = self.entry(item)
            for marker in item.iter_markers():
                claimed = {
                    "requirement": marker.args,
                    "integration": [INTEGRATION],
                    "e2e": [INTEGRATION],
                }
                for name in claimed.get(marker.name, ()):
                    self.seen.claims.setdefault(str(name), []).append(test.key + case)

    def _begin_attempt(self, test: Test, case: str) -> None:
        """A rerun is announced; a second item under one id must not erase the first."""
        if test.cases.get(case) not in FAILED or test.key + case in self.seen.rerun:
            test.cases[case] = "unrun"
            if test.key + case in self.seen.rerun:
                self.seen.failures[:] = [f for f in self.seen.failures if f.test != test.key + case]

    def _expects_failure(self, report: pytest.TestReport) -> bool:
        return bool(report.skipped and self._item and self._item.get_closest_marker("xfail"))

    def _safe(self, text: str) -> str:
        """Shortened only after redacting, since half a secret is no longer recognised."""
        return redact(text[:2000], self._secrets)[:300]

    def _path(self, file: Path) -> str:
        name = os.fspath(file)
        return self._locator.relative(name) or file.as_posix()


class Truth:
    """What a test really did, seen from inside every wrapper that could change the story."""

    def __init__(self) -> None:
        self._raised: BaseException | None = None
        self._made: dict[str, tuple[BaseException | None, bool]] = {}

    def take(self, when: str) -> tuple[BaseException | None, bool]:
        """The exception behind the latest report of this phase, and whether it was a failure."""
        return self._made.pop(when, (None, False))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        return (yield from self._watch())

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_pyfunc_call(self) -> Generator[None, object, object]:
        return (yield from self._watch())

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        raised, self._raised = self._raised, None
        error = call.excinfo.value if call.excinfo else raised
        swallowed = raised is not None and report.passed
        failed = (report.failed or swallowed) and not isinstance(error, _ON_PURPOSE)
        self._made[call.when] = (error, failed)
        return report

    def _watch(self) -> Generator[None, object, object]:
        __tracebackhide__ = True
        try:
            return (yield)
        except BaseException as error:
            self._raised = error
            raise


def _outcome(report: pytest.TestReport) -> str:
    if report.failed:
        return "failed" if report.when == "call" else "error"
    if report.skipped:
        return "xfailed" if hasattr(report, "wasxfail") else "skipped"
    if not report.passed:
        return "rerun"  # under whatever name a retrying plugin gives it
    return "xpassed" if hasattr(report, "wasxfail") else "passed"


def _skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    given = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    reason = str(getattr(report, "wasxfail", given))
    return reason.removeprefix("Skipped").removeprefix("reason").lstrip(": ") or "no reason"
