"""Keep one of our own pytest runs to the tests that it is for."""

from collections.abc import Generator
from pathlib import Path

import pytest

from pytest_reflexion.observe.brief import Selection
from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.observe.recorder import Recorder


class Selector:
    def __init__(self, selection: Selection, recorder: Recorder, locator: Locator) -> None:
        self._selection, self._recorder, self._locator = selection, recorder, locator
        self._folders = {
            "/".join(parts[:length])
            for parts in (path.split("/") for path in selection.files or ())
            for length in range(len(parts) + 1)
        }

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        # Paths are not given as arguments, since those would overrule what the project ignores.
        known = [Path(arg).resolve() for arg in config.args]
        config.args += [
            path
            for path in self._selection.paths
            if Path(path).exists() and not any(map(Path(path).resolve().is_relative_to, known))
        ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        path = self._locator.relative(str(collection_path))
        unwanted = self._selection.files is not None and path not in self._folders
        return True if unwanted and path else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        self._recorder.mark(items, "idle")
        items[:] = filter(self._is_wanted, items)

    def _is_wanted(self, item: pytest.Item) -> bool:
        files, settled = self._selection.files, self._selection.settled
        if files is None or self._selection.collect_only:
            return not self._selection.collect_only
        test, case = self._recorder.entry(item)
        names = files.get(test.path, set())
        if names is None or test.function in names:
            return True
        return test.path in files and settled is not None and test.key + case not in settled
