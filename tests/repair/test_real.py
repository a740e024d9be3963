"""With a published project, and with a real model."""

import socket
import subprocess
import sys
import tarfile
import time
from contextlib import suppress

import pytest

from tests.project import USERS_VARIABLES, Project, pip
from tests.repair.server import edit

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
BUGS = {
    "tomlkit/_utils.py": ("if seq in s]", "if seq not in s]"),
    "tomlkit/api.py": (
        "StringType.select(literal, multiline)",
        "StringType.select(multiline, literal)",
    ),
}


@pytest.mark.download
def test_a_bug_in_two_files_of_tomlkit(server, tmp_path):
    pip(
        sys.executable,
        "download",
        "--no-deps",
        "--no-binary=tomlkit",
        "-d",
        tmp_path,
        "tomlkit==0.15.3",
    )
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        sdist.extractall(tmp_path, filter="data")
    project = Project(tmp_path / "tomlkit-0.15.3")
    for path, (right, wrong) in BUGS.items():
        project.edit(path, right, wrong)
    project.begin()
    fixes = [edit(path, wrong, right) for path, (right, wrong) in BUGS.items()]
    reflection = "Cause: string() in tomlkit/api.py also swaps two arguments.\nNext: mend both."
    server.script = [fixes[0], reflection, "".join(fixes)]
    run = project.cli(
        "fix", "--model=m", f"--base-url={server.url}", "--task=Strings come out wrong"
    )
    assert run.status == 0, run.output
    first, _, second = server.requests
    assert all(wrong in first.prompt for _, wrong in BUGS.values())
    assert reflection in second.prompt
    assert project.git("status", "--short") == ""

    repeat = project.cli("fix", "--model=m", f"--base-url={server.url}", "--apply")
    assert (repeat.status, len(server.requests)) == (0, 3), repeat.output
    assert all(right in project.read(path) for path, (right, _) in BUGS.items())


@pytest.fixture
def served():
    """`transformers` must be on PATH, from `transformers[serving]`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["transformers", "serve", MODEL, "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen(command, env=USERS_VARIABLES) as serving:
        while serving.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(1)
        yield f"http://127.0.0.1:{port}/v1"
        serving.terminate()


@pytest.mark.model
def test_a_real_model_writes_a_function(project, served):
    project.append(
        "calc/core.py", 'def double(n):\n    """Return twice n."""\n    raise NotImplementedError\n'
    )
    project.append(
        "tests/test_core.py",
        "from calc.core import double\ndef test_double():\n    assert double(21) == 42\n",
    )
    command = [sys.executable, "-m", "pytest_reflexion", "fix", "--task=Write the body of double."]
    command += [
        f"--model={MODEL}",
        f"--base-url={served}",
        "--reply-tokens=200",
        "--temperature=0.7",
    ]
    assert subprocess.run([*command, "--apply"], cwd=project.root).returncode == 0
    project.gate().assert_complete()
