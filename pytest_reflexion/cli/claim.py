"""`reflexion claim`: does the evidence bear this text out?"""

import argparse
from dataclasses import asdict
from pathlib import Path

from pytest_reflexion.change import tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import answer, given_text
from pytest_reflexion.flags import count
from pytest_reflexion.redact import include_env_files, redact_all
from pytest_reflexion.state import find_root
from pytest_reflexion.task import claims, reading
from pytest_reflexion.task.status import Status


def main(options: argparse.Namespace) -> int:
    said = reading.Reading(given_text(options.text, reading.LONGEST))
    repository = Repository(find_root(Path.cwd()))
    include_env_files(repository.root)
    now = tree.working(repository)
    status = Status.of(repository, now, options.base)
    red_flags = claims.check(said, status.facts)
    status.note_claim(now, len(red_flags), refused=bool(red_flags))
    text = status.brief(red_flags, f"The text has {count(len(red_flags), 'red flag')}.")
    value = {
        "red_flags": redact_all([asdict(flag) for flag in red_flags]),
        "verdict": status.last and status.last.content["verdict"],
        "status": status.brief(),
    }
    return answer(options, value, text, 1 if red_flags else 0)
