"""Watch one pytest run, with or without xdist workers, and hand over what was seen."""

import os
import pickle
import sys
import time
from collections.abc import Generator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from pytest_reflexion import CHILD_VARIABLE
from pytest_reflexion.observation import Lines, Observation
from pytest_reflexion.observe import shutter
from pytest_reflexion.observe.brief import Brief
from pytest_reflexion.observe.dependencies import DependencyTracer
from pytest_reflexion.observe.failure import describe
from pytest_reflexion.observe.locator import Locator, imported_files
from pytest_reflexion.observe.pertest import PerTestTracer
from pytest_reflexion.observe.recorder import Recorder
from pytest_reflexion.observe.selection import Selector
from pytest_reflexion.observe.tracer import Tracer

_REPORT_OPTIONS = ("xmlpath", "htmlpath", "report_log", "json_report_file", "log_file", "debug")
_OUTPUT = "reflexion"


class Observer:
    def __init__(self, config: pytest.Config, brief: Brief) -> None:
        self.config, self.brief = config, brief
        self.seen = Observation(import_path=[str(Path(entry).absolute()) for entry in sys.path])
        self._began = time.monotonic()
        project = config.rootpath.resolve()
        self._locator = Locator(brief.root, project)
        self._recorder = Recorder(self.seen, self._locator, project)
        if brief.selection:
            config.known_args_namespace.cov_source = []  # pytest-cov has no work in our runs
        self._tracer = self._start_tracer() if brief.trace else None
        config.pluginmanager.register(self)
        if brief.selection:
            config.pluginmanager.register(Selector(brief.selection, self._recorder, self._locator))
            if brief.selection.by_test:
                config.pluginmanager.register(
                    PerTestTracer(self._recorder, self._locator, brief.folder)
                )

    def watched(self) -> Mapping[str, str]:
        """The tests whose dependencies are wanted."""
        return dict(getattr(self.config, "workerinput", {}).get(_OUTPUT, {}))

    def stopped_by(self, error: BaseException) -> None:
        """An exception ended pytest, rather than a test."""
        if type(error).__name__ == "ConftestImportFailure":  # which pytest does not export
            path = vars(error)["path"]
            name = self._locator.relative(str(path)) or str(path)
            self.seen.failures.append(describe(error, name, name, "collect", self._locator))
        elif isinstance(error, SystemExit):
            self._interrupted(f"sys.exit({error.code!r}) ended the run")
        elif isinstance(error, pytest.exit.Exception):
            self._interrupted(f"pytest.exit({error.msg!r}) ended the run")
        elif isinstance(error, KeyboardInterrupt):
            self._interrupted("the run was interrupted")
        else:
            self._interrupted(f"pytest itself failed with {type(error).__name__}")

    def end(self, status: int) -> int:
        """Hand over what was seen, and return the exit code. A worker does so through xdist."""
        return status

    def finish(self, status: int) -> Observation:
        self._stop_tracer()
        seen, options = self.seen, self.config.option
        seen.status, seen.seconds = status, time.monotonic() - self._began
        seen.modules |= self._locator.loaded()
        if self.brief.selection:
            seen.files.update(imported_files().values())
        seen.paths = list(getattr(options, "file_or_dir", None) or [])
        start = self.config.invocation_params.dir
        reports = {name: getattr(options, name, None) for name in _REPORT_OPTIONS}
        files = {name: str(start / value) for name, value in reports.items() if value}
        seen.reports = [path for file in files.values() if (path := self._locator.relative(file))]
        seen.junit = files.get("xmlpath")
        return seen

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self._tracer and self.brief.worker:
            self._tracer.note_late_start()
        if not self.config.pluginmanager.has_plugin("dsession"):
            self.config.pluginmanager.register(self._recorder)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        if self._tracer and self.config.pluginmanager.is_registered(self._recorder):
            self._tracer.follow_children()

    # Innermost, so that a shared tracer is read before pytest-cov stops it.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            watched = self.watched()
            if watched and self.config.pluginmanager.is_registered(self._recorder):
                tracer = DependencyTracer(self._recorder, self._locator, watched)
                self.config.pluginmanager.register(tracer)
            if self._tracer and self._tracer.slows_all_code:
                fits = shutter.fits(self.config, self._locator)
                self.config.pluginmanager.register(
                    shutter.Shutter() if fits else shutter.Reopener(self._tracer)
                )
            return (yield)
        finally:
            self._stop_tracer()

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist raise subclasses over failures, which speak for themselves.
        stops_early = excinfo.type is not KeyboardInterrupt and self.seen.failures
        if isinstance(excinfo.value, pytest.exit.Exception) or not stops_early:
            self.stopped_by(excinfo.value)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.stopped_by(excinfo.value)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput[_OUTPUT] = pickle.dumps(self.finish(exitstatus))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        os.environ[CHILD_VARIABLE] = replace(self.brief, worker=True).save()
        self.config.add_cleanup(lambda: _unset(CHILD_VARIABLE))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_OUTPUT] = self.watched()
        self.seen.workers += 1

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {})
        if output.get(_OUTPUT):
            self.seen.merge(pickle.loads(output[_OUTPUT]))
            output[_OUTPUT] = None  # xdist may announce one node twice
        elif _OUTPUT not in output:
            self._interrupted("an xdist worker died")

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str) -> None:
        self.seen.interruption = f"an xdist worker died while it ran {crashitem}"

    def _interrupted(self, how: str) -> None:
        """The first cause is the true one: the others follow from it."""
        self.seen.interruption = self.seen.interruption or how

    def _start_tracer(self) -> Tracer | None:
        options = vars(self.config.known_args_namespace)  # any plugin may be switched off
        if options.get("usepdb") or options.get("trace") or _is_debugged():
            self.seen.lines = Lines(problem="nothing is traced under a debugger")
            return None

        # pytest-cov's hook may run before ours or after it, so its options decide.
        with_cov = bool(options.get("cov_source")) and not options.get("no_cov")
        return Tracer(self._locator, self.brief.folder, expect_another=with_cov)

    def _stop_tracer(self) -> None:
        if self._tracer:
            self.seen.merge(Observation(lines=self._tracer.finish()))
            self._tracer = None


def _unset(variable: str) -> None:
    os.environ.pop(variable, None)


def _is_debugged() -> bool:
    monitoring = getattr(sys, "monitoring", None)
    if monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID):
        return True
    trace = sys.gettrace()
    owner = type(getattr(trace, "__self__", trace)).__module__
    return trace is not None and not owner.startswith(("coverage", "pytest_reflexion"))
