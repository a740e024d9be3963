import json

import pytest

from tests.project import CALC


@pytest.fixture
def buggy(empty):
    """`offset` is wrong for page 0 on the base, and no test knows."""
    return empty.begin(CALC | {"README.md": "# calc\n"})


@pytest.fixture
def ask(buggy):
    """Run a command with --json. pytest's own words, on stderr, come before the answer."""

    def run(*args, **options):
        done = buggy.cli(*args, "--json", **options)
        return json.loads(done.output[("\n" + done.output).index("\n{") :]) | {
            "status": done.status
        }

    return run
