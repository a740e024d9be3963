import time

import pytest

from pytest_reflexion import redact
from tests.memory.bench import Bench


@pytest.fixture(autouse=True)
def no_env_files(monkeypatch):
    """What one test's `.env` held is no secret in the next."""
    monkeypatch.setattr(redact, "_from_files", {})


@pytest.fixture
def bench(project):
    return Bench(project)


@pytest.fixture
def let_days_pass(monkeypatch):
    def let_pass(days):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + days * 86400)

    return let_pass
