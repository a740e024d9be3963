"""The project's own named commands, judged by their exit status."""

import os
import sys
from pathlib import Path

from pytest_reflexion import process
from pytest_reflexion.evidence import Check
from pytest_reflexion.redact import redact


def check(name: str, command: str, cwd: Path, timeout: float) -> Check:
    # `python` in a command means the one that runs the tests, activated or not.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    answer = process.run(command, cwd, timeout=timeout, env={"PATH": path})
    if answer.status == 0:
        return Check(name, "ok")
    if answer.status is None:
        return Check(name, "no-answer", detail=f"{name}: {answer.last_words()}")
    said = redact(answer.last_words(5))
    return Check(name, "failed", detail=f"exited with {answer.status}" + f":\n{said}" * bool(said))
