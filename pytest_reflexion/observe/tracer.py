"""Line coverage of this process and its children: by a monitor, or else by coverage.py."""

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
from pytest_reflexion.observe import children, logbook
from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.observe.monitor import Monitor

if TYPE_CHECKING:
    from coverage import Coverage, CoverageData

_CHILD_CONFIG = "COVERAGE_PROCESS_CONFIG"  # read by coverage's own .pth file
_DATA_FILE = "reflexion-lines"
_GREEN_THREADS = {"greenlet", "gevent", "eventlet"}
_QUIET = ["no-data-collected", "module-not-imported", "module-not-measured", "module-not-python"]


class Tracer:
    def __init__(self, locator: Locator, folder: Path, *, expect_another: bool) -> None:
        self._locator, self._folder = locator, folder
        self._began, self._cwd = time.time(), Path.cwd()
        self._lines = Lines(preloaded=set(locator.loaded()))
        self._own: Coverage | None = None
        self._exported, self._follows_children = pytest.MonkeyPatch(), False
        self._monitor = Monitor.start(locator.packages)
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
        if self._lines.shared:
            self._lines.preloaded.update(self._locator.loaded())

    def resume(self) -> None:
        """A test that sets its own trace function must not blind us for the tests after it."""
        if self._own and not hasattr(sys, "monitoring") and sys.gettrace() is None:
            with warnings.catch_warnings(action="ignore"):
                self._own.stop()
                self._own.start()

    def follow_children(self) -> None:
        if self._monitor:
            order = logbook.order(self._folder, self._locator.packages)
            self._exported.setenv(logbook.VARIABLE, order)
        else:
            children.protect_spawned()
            if (other := _someone_elses()) and "subprocess" in other.config.patch:
                self._lines.shared = True  # it measures its children, and we read those files too
                return
            self._exported.setenv(_CHILD_CONFIG, self._child_config())
        self._follows_children = True
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._after_fork)

    def finish(self) -> Lines:
        self._follows_children = False
        self._exported.undo()
        if self._monitor:
            self._add(self._monitor.stop())
            self._lines.in_children = self._add(logbook.read(self._folder))
            return self._lines
        other = _someone_elses() if self._lines.shared else None
        with warnings.catch_warnings(action="ignore"):
            if active := self._own or other:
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
            self._add(_by_file(active.get_data()))
        except (coverage.CoverageException, OSError, UnicodeError) as error:
            self._lines.problem = f"coverage.py failed: {error}"

    def _child_config(self) -> str:
        with warnings.catch_warnings(action="ignore"):
            child = self._configured(data_file=str(self._folder / _DATA_FILE))
        child.set_option("run:parallel", True)
        child.set_option("run:sigterm", True)
        child.set_option("run:patch", ["_exit"])
        return child.config.serialize()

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

    def _after_fork(self) -> None:
        if self._follows_children and self._monitor:
            self._monitor.note = logbook.Logbook(str(self._folder)).note
        elif self._follows_children:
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
