"""A pytest that another one started: an xdist worker, or a run that the analyst asked for."""

import gc
import pickle
from collections.abc import Generator

import pytest

from pytest_reflexion.observe.brief import Brief
from pytest_reflexion.observe.observer import Observer
from pytest_reflexion.state import write_atomically


def observer(config: pytest.Config, saved: str) -> Observer:
    brief = Brief.load(saved)
    return Observer(config, brief) if brief.worker else Probe(config, brief)


class Probe(Observer):
    """It replays tests, or tries the base."""

    def end(self, status: int) -> int:
        write_atomically(self.brief.answer, pickle.dumps(self.finish(status)))
        return status

    def pytest_unconfigure(self) -> None:
        gc.freeze()  # the verdict waits for this exit, and the tree is about to be thrown away

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        # The project's settings may send reports to the user's files, or start workers.
        for name in ("xmlpath", "htmlpath", "report_log", "json_report", "usepdb"):
            setattr(config.option, name, None)
        config.option.numprocesses = self.brief.selection.workers if self.brief.selection else 0
        return self.end((yield))
