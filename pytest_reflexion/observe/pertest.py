"""In one of our own runs: the lines that each test function runs, in its children too."""

import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest

from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.observe.recorder import Recorder
from pytest_reflexion.observe.tracer import Tracer


class PerTestTracer:
    def __init__(self, recorder: Recorder, locator: Locator, folder: Path) -> None:
        self._recorder, self._locator, self._folder = recorder, locator, folder
        self._tracer: Tracer | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        test = self._recorder.entry(item)[0]
        if self._tracer is None:
            folder = Path(tempfile.mkdtemp(dir=self._folder))
            self._tracer = Tracer(self._locator, folder, expect_another=False)
            self._tracer.follow_children()
        try:
            return (yield)
        finally:
            # A tracer takes a while to start, so the cases of one function share theirs.
            if nextitem is None or self._recorder.entry(nextitem)[0] is not test:
                executed, self._tracer = self._tracer.finish().executed, None
                ran = self._recorder.seen.lines_by_test.setdefault(test.key, {})
                for (path, _), lines in executed.items():
                    if lines:
                        ran.setdefault(path, set()).update(lines)
