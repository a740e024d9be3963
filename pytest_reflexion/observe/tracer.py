"""Line coverage: of this process by a monitor or coverage.py, and of its children by logbooks."""

import os
import sys
import time
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_reflexion.observation import Lines
from pytest_reflexion.observe import logbook
from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.observe.monitor import Monitor

if TYPE_CHECKING:
    from coverage import Coverage, CoverageData

_GREEN_THREADS = {"greenlet", "gevent", "eventlet"}
_QUIET = ["no-data-collected", "module-not-imported", "module-not-measured", "module-not-python"]


class Tracer:
    def __init__(self, locator: Locator, folder: Path, *, expect_another: bool) -> None:
        self._locator, self._folder = locator, folder
        self._began, self._cwd = time.time(), Path.cwd()
        self._lines = Lines(preloaded=set(locator.loaded()))
        self._own: Coverage | None = None
        self._exported = pytest.MonkeyPatch()
        self._logbook: logbook.Logbook | None = None  # for forked children
        self._monitor = Monitor.start(locator.packages)
        # Without monitoring, a second tracer would blind the first.
        self._lines.shared = not self._monitor and (expect_another or _someone_elses() is not None)
        if not (self._monitor or self._lines.shared):
            with warnings.catch_warnings(action="ignore"), pytest.MonkeyPatch.context() as patches:
                self._own = self._configured()
                # For its debug log it notes who started it, which takes a third of its start.
                patches.setattr("coverage.collector.short_stack", str, raising=False)
                self._own.start()

    @property
    def slows_all_code(self) -> bool:
        return bool(self._own and sys.gettrace())

    def note_late_start(self) -> None:
        """In an xdist worker, pytest-cov starts only after the first conftests are imported."""
        if self._lines.shared:
            self._lines.preloaded.update(self._locator.loaded())

    def resume(self) -> None:
        """A test that sets its own trace function must not blind us for the tests after it."""
        if self._own and not hasattr(sys, "monitoring") and sys.gettrace() is None:
            with warnings.catch_warnings(action="ignore"):
                self._own.stop()
                self._own.start()

    def follow_children(self) -> None:
        other = None if self._monitor else _someone_elses()
        patches = set(other.config.patch if other else ())
        self._lines.shared |= bool(patches)  # it measures children, and we read its files too
        if hasattr(os, "register_at_fork") and not patches & {"fork", "_exit"}:
            self._logbook = logbook.Logbook(str(self._folder))
            os.register_at_fork(after_in_child=self._after_fork)
        self._exported.setenv(logbook.VARIABLE, logbook.order(self._folder, self._locator.packages))

    def finish(self) -> Lines:
        self._logbook = None
        self._exported.undo()
        self._lines.in_children = self._add(logbook.read(self._folder))
        if self._monitor:
            self._monitor.stop()
            self._add(self._monitor.lines)
            return self._lines
        other = _someone_elses() if self._lines.shared else None
        with warnings.catch_warnings(action="ignore"):
            if active := self._own or other:
                self._read(active)
            else:
                self._lines.problem = "pytest-cov was expected to measure this run, and did not"
            if other:
                theirs = Path(other.config.data_file).absolute()
                self._add_children(theirs.parent.glob(f"{theirs.name}.*"))
        return self._lines

    def _read(self, active: "Coverage") -> None:
        import coverage

        if self._own:
            self._own.stop()
        try:
            self._add(_by_file(active.get_data()))
        except (coverage.CoverageException, OSError, UnicodeError) as error:
            self._lines.problem = f"coverage.py failed: {error}"

    def _configured(self) -> "Coverage":
        import coverage

        measure = coverage.Coverage(
            data_file=None,
            config_file=False,
            source_dirs=[str(self._locator.root)],
            source_pkgs=list(self._locator.packages),  # installed copies
            concurrency=None if hasattr(sys, "monitoring") else _green_threads(),
        )
        measure.set_option("run:core", "sysmon" if hasattr(sys, "monitoring") else "ctrace")
        measure.set_option("run:disable_warnings", [*_QUIET, "already-imported", "trace-changed"])
        return measure

    def _after_fork(self) -> None:
        book, self._logbook = self._logbook, None  # a grandchild inherits what is set up here
        if book:
            book.keep(self._monitor, self._locator.packages)

    def _add_children(self, files: Iterable[Path]) -> None:
        """As the project's coverage.py saw them. Joined first, which is far quicker."""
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
        self._lines.in_children |= self._add(_by_file(joined))
        joined.close(force=True)

    def _add(self, found: Mapping[str, Collection[int]]) -> set[str]:
        """Return the paths in the tree that had lines."""
        ran = set()
        for name, lines in list(found.items()):  # a thread may be adding one more
            file = os.path.normpath(self._cwd / name)
            if path := self._locator.relative(file):
                self._lines.executed.setdefault((path, file), set()).update(lines)
                ran.update([path] if lines else [])
        return ran


def _by_file(data: "CoverageData") -> dict[str, list[int]]:
    return {name: data.lines(name) or [] for name in data.measured_files()}


def _someone_elses() -> "Coverage | None":
    module = sys.modules.get("coverage.control")
    return module.Coverage.current() if module else None


def _green_threads() -> list[str] | None:
    """The old tracer loses its way in these unless it is told, as the project has told it."""
    import coverage

    try:
        configured = coverage.Coverage(data_file=None).config.concurrency
    except (coverage.CoverageException, ValueError):
        return None
    green = _GREEN_THREADS.intersection(configured)
    return ["thread", *green] if green else None
