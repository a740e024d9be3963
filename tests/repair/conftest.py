import os

import pytest

from tests.repair.server import Server
from tests.run.helpers import break_add


@pytest.fixture
def server(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "REFLEXION_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with Server() as running:
        yield running
        running.shutdown()


@pytest.fixture
def broken(project):
    break_add(project)
    return project


@pytest.fixture
def fix(project, server):
    return lambda *args, **options: project.cli(
        "fix", "--model=cheap", f"--base-url={server.url}", *args, **options
    )
