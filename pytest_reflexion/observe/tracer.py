"""Line coverage by coverage.py: with our own tracer, or by reading one that is running."""

import os
import sys
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import coverage

from pytest_reflexion.observation import Lines
from pytest_reflexion.observe import children
from pytest_reflexion.observe.locator import Locator

_CHILD_CONFIG = "COVERAGE_PROCESS_CONFIG"  # read by coverage's own .pth file
_DATA_FILE = "reflexion-lines"
_GREEN_THREADS = {"greenlet", "gevent", "eventlet"}
_QUIET = ["no-data-collected", "module-not-imported", "module-not-measured", "module-not-python"]


class Tracer:
    def __init__(self, locator: Locator, folder: Path, *, expect_another: bool) -> None:
        self._locator, self._folder = locator, folder
        self._began = time.time()
        self._lines = Lines(preloaded=set(locator.loaded()))
        self._own: coverage.Coverage | None = None
        self._outer_config = os.environ.get(_CHILD_CONFIG)
        self._follows_children = False
        # A second tracer would blind the first.
        self._lines.shared = expect_another or _someone_elses() is not None
        if not self._lines.shared:
            with warnings.catch_warnings(action="ignore"):
                self._own = self._configured(data_file=None)
                self._own.start()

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
        children.protect_spawned()
        other = _someone_elses()
        if other and "subprocess" in other.config.patch:
            return  # the project measures its children, and we read those files too
        with warnings.catch_warnings(action="ignore"):
            child = self._configured(data_file=str(self._folder / _DATA_FILE))
        child.set_option("run:parallel", True)
        child.set_option("run:sigterm", True)
        child.set_option("run:patch", ["_exit"])
        os.environ[_CHILD_CONFIG] = child.config.serialize()
        self._follows_children = True
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._after_fork)

    def finish(self) -> Lines:
        active = self._own or coverage.Coverage.current()
        if self._follows_children:
            self._follows_children = False
            os.environ.pop(_CHILD_CONFIG, None)
            os.environ.update({_CHILD_CONFIG: self._outer_config} if self._outer_config else {})
        if active is None:
            self._lines.problem = "pytest-cov was expected to measure this run, and did not"
            return self._lines
        with warnings.catch_warnings(action="ignore"):
            if self._own:
                self._own.stop()
            try:
                self._add(active.get_data())
            except (coverage.CoverageException, OSError, UnicodeError) as error:
                self._lines.problem = f"coverage.py failed: {error}"
            self._add_children(self._folder.glob(f"{_DATA_FILE}.*"))
            if not self._own:
                theirs = Path(active.config.data_file).absolute()
                self._add_children(theirs.parent.glob(f"{theirs.name}.*"))
        return self._lines

    def _configured(self, data_file: str | None) -> coverage.Coverage:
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
        if self._follows_children:
            if inherited := coverage.Coverage.current():
                inherited.stop()
            coverage.process_startup(force=True)
            children.protect()

    def _add_children(self, files: Iterable[Path]) -> None:
        for file in files:
            # A child that was killed in mid-write leaves its lines uncovered, which is safe.
            with suppress(coverage.CoverageException, OSError):
                if file.stat().st_mtime >= self._began and not file.name.endswith("-journal"):
                    data = coverage.CoverageData(str(file))
                    data.read()
                    self._lines.in_children |= self._add(data)
                    data.close()

    def _add(self, data: coverage.CoverageData) -> set[str]:
        ran = set()
        for name in data.measured_files():
            file = str(Path(name).absolute())
            if path := self._locator.relative(file):
                lines = data.lines(name) or []
                self._lines.executed.setdefault((path, file), set()).update(lines)
                ran.update([path] if lines else [])
        return ran


def _someone_elses() -> coverage.Coverage | None:
    """The running tracer, unless it is that of an outer run of ours, which can wait."""
    current = coverage.Coverage.current()
    ours = current and Path(current.config.data_file or _DATA_FILE).name == _DATA_FILE
    return None if ours else current


def _green_threads() -> list[str] | None:
    """The old tracer loses its way in these unless it is told, as the project has told it."""
    try:
        configured = coverage.Coverage(data_file=None).config.concurrency
    except coverage.CoverageException:
        return None
    green = _GREEN_THREADS.intersection(configured)
    return ["thread", *green] if green else None
