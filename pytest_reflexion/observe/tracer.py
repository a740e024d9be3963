"""Line coverage: of this process by the cheapest means, and of its children by coverage.py.

coverage.py is imported only where it is needed, which from Python 3.12 is seldom.
"""

import base64
import importlib
import json
import os
import sys
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_reflexion.environment import packages_stamp
from pytest_reflexion.observation import Lines
from pytest_reflexion.observe import children
from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.observe.monitor import Monitor
from pytest_reflexion.state import State, digest

if TYPE_CHECKING:
    from coverage import Coverage, CoverageData

_CHILD_CONFIG = "COVERAGE_PROCESS_CONFIG"  # read by coverage's own .pth file
_DATA_FILE = "reflexion-lines"
_GREEN_THREADS = {"greenlet", "gevent", "eventlet"}
_QUIET = ["no-data-collected", "module-not-imported", "module-not-measured", "module-not-python"]


class Tracer:
    def __init__(self, locator: Locator, folder: Path, *, expect_another: bool) -> None:
        self._locator, self._folder = locator, folder
        self._began = time.time()
        self._lines = Lines(preloaded=set(locator.loaded()))
        self._own: Coverage | None = None
        self._outer_config = os.environ.get(_CHILD_CONFIG)
        self._follows_children = False
        self._monitor = Monitor.start(locator)
        # Without monitoring, a second tracer would blind the first.
        self._lines.shared = not self._monitor and (expect_another or _someone_elses() is not None)
        if not (self._monitor or self._lines.shared):
            with warnings.catch_warnings(action="ignore"), pytest.MonkeyPatch.context() as patches:
                self._own = self._configured(data_file=None)
                # For its debug log it notes who started it, which takes a third of its start.
                patches.setattr("coverage.collector.short_stack", str, raising=False)
                self._own.start()

    @property
    def slows_all_code(self) -> bool:
        return bool(self._own and sys.gettrace())

    def note_late_start(self) -> None:
        """In an xdist worker, pytest-cov starts only after the first conftests are imported."""
        if self._lines.shared and not self._monitor:
            self._lines.preloaded.update(self._locator.loaded())

    def resume(self) -> None:
        """A test that sets its own trace function must not blind us for the tests after it."""
        if self._own and not hasattr(sys, "monitoring") and sys.gettrace() is None:
            with warnings.catch_warnings(action="ignore"):
                self._own.stop()
                self._own.start()

    def follow_children(self) -> None:
        children.protect_spawned()
        other = _someone_elses()
        if other and "subprocess" in other.config.patch:
            self._lines.shared = True  # it measures its children, and we read those files too
            return
        os.environ[_CHILD_CONFIG] = self._child_config()
        self._follows_children = True
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._before_fork, after_in_child=self._after_fork)

    def finish(self) -> Lines:
        if self._follows_children:
            self._follows_children = False
            os.environ.pop(_CHILD_CONFIG, None)
            os.environ.update({_CHILD_CONFIG: self._outer_config} if self._outer_config else {})
        other = _someone_elses() if self._lines.shared else None
        with warnings.catch_warnings(action="ignore"):
            if self._monitor:
                self._lines.executed = self._monitor.stop()
            elif active := self._own or other:
                self._read(active)
            else:
                self._lines.problem = "pytest-cov was expected to measure this run, and did not"
            self._add_children(self._folder.glob(f"{_DATA_FILE}.*"))
            if other:
                theirs = Path(other.config.data_file).absolute()
                self._add_children(theirs.parent.glob(f"{theirs.name}.*"))
        return self._lines

    def _read(self, active: "Coverage") -> None:
        import coverage

        if self._own:
            self._own.stop()
        try:
            self._add(active.get_data())
        except (coverage.CoverageException, OSError, UnicodeError) as error:
            self._lines.problem = f"coverage.py failed: {error}"

    def _child_config(self) -> str:
        """coverage.py's own form of it is JSON in base64. All but the data file is cached."""
        state = State(self._locator.root)
        key = digest("children", packages_stamp(), str(state.root), self._locator.packages)
        fields = state.cached(key) if self._monitor else None
        if not isinstance(fields, dict):
            with warnings.catch_warnings(action="ignore"):
                child = self._configured(data_file=_DATA_FILE)
            child.set_option("run:parallel", True)
            child.set_option("run:sigterm", True)
            child.set_option("run:patch", ["_exit"])
            fields = json.loads(base64.b64decode(child.config.serialize()))
            if self._monitor and state.folder.exists():
                state.keep(key, fields)
        fields["data_file"] = str(self._folder / _DATA_FILE)
        return base64.b64encode(json.dumps(fields).encode()).decode()

    def _configured(self, data_file: str | None) -> "Coverage":
        import coverage

        measure = coverage.Coverage(
            data_file=data_file,
            config_file=False,
            source_dirs=[str(self._locator.root)],
            source_pkgs=list(self._locator.packages),  # installed copies
            concurrency=None if hasattr(sys, "monitoring") else _green_threads(),
        )
        measure.set_option("run:core", "sysmon" if hasattr(sys, "monitoring") else "ctrace")
        measure.set_option("run:disable_warnings", [*_QUIET, "already-imported", "trace-changed"])
        return measure

    def _before_fork(self) -> None:
        if self._follows_children:
            importlib.import_module("coverage")  # once, and not in every child

    def _after_fork(self) -> None:
        if self._follows_children:
            import coverage

            children.protect()  # a measurement that is stopped still handles SIGTERM
            if inherited := coverage.Coverage.current():
                inherited.stop()
            coverage.process_startup(force=True)
            children.protect()

    def _add_children(self, files: Iterable[Path]) -> None:
        """Joined first: asking each child about each source file takes far longer."""
        if not (files := [file for file in files if not file.name.endswith("-journal")]):
            return
        import coverage

        joined = coverage.CoverageData(no_disk=True)
        for file in files:
            # A child that was killed in mid-write leaves its lines uncovered, which is safe.
            with suppress(coverage.CoverageException, OSError):
                if file.stat().st_mtime >= self._began:
                    data = coverage.CoverageData(str(file))
                    data.read()
                    joined.update(data)
                    data.close()
        self._lines.in_children |= self._add(joined)
        joined.close(force=True)

    def _add(self, data: "CoverageData") -> set[str]:
        ran = set()
        for name in data.measured_files():
            file = str(Path(name).absolute())
            if path := self._locator.relative(file):
                lines = data.lines(name) or []
                self._lines.executed.setdefault((path, file), set()).update(lines)
                ran.update([path] if lines else [])
        return ran


def _someone_elses() -> "Coverage | None":
    """The running tracer, unless it is that of an outer run of ours, which can wait."""
    module = sys.modules.get("coverage.control")
    current: Coverage | None = module.Coverage.current() if module else None
    ours = current and Path(current.config.data_file or _DATA_FILE).name == _DATA_FILE
    return None if ours else current


def _green_threads() -> list[str] | None:
    """The old tracer loses its way in these unless it is told, as the project has told it."""
    import coverage

    try:
        configured = coverage.Coverage(data_file=None).config.concurrency
    except (coverage.CoverageException, ValueError):
        return None
    green = _GREEN_THREADS.intersection(configured)
    return ["thread", *green] if green else None
