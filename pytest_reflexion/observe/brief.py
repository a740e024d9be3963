"""What a pytest process is asked to do, by the process that started it."""

import pickle
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pytest_reflexion.observation import function_of

Files = dict[str, set[str] | None]  # by path, the functions to run, or None for all


def functions_of(tests: Iterable[str]) -> Files:
    files: dict[str, set[str]] = {}
    for test in tests:
        files.setdefault(test.partition("::")[0], set()).add(function_of(test))
    return dict(files)


@dataclass(frozen=True)
class Selection:
    """Which tests one of our own runs should run. It still reports all that it collects."""

    files: Files | None = None  # None: every file
    # When given, the other tests in those files run too, unless they are among these.
    settled: set[str] | None = None
    paths: list[str] = field(default_factory=list)  # where to look, beside the project's default
    collect_only: bool = False
    by_test: bool = False  # trace the lines of each test apart
    workers: int = 0


@dataclass(frozen=True)
class Brief:
    root: Path
    folder: Path  # private to this run, and outside the repository
    trace: bool
    selection: Selection | None = None  # set in the runs that we start ourselves
    worker: bool = False

    @property
    def answer(self) -> Path:
        return self.folder / "observation.pickle"

    def save(self) -> str:
        with tempfile.NamedTemporaryFile(dir=self.folder, prefix="brief-", delete=False) as file:
            pickle.dump(self, file)
        return file.name

    @staticmethod
    def load(name: str) -> "Brief":
        brief: Brief = pickle.loads(Path(name).read_bytes())
        return brief
