import json
import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pytest

from tests.faults.processes import KILL
from tests.repair.server import completion, edit

RIGHT = edit("calc/core.py", "    return a - b", "    return b + a")
WRONG = edit("calc/core.py", "    return a - b", "    return a * b")
REFLECTION = "Cause: the operator in add is wrong.\nNext: use a plus."


def test_a_shared_fix_is_named_and_never_run(project):
    (project.root / ".reflexion-team/fixes").mkdir(parents=True)
    fix = (Path(__file__).parent.parent / "memory/format_1/fix.json").read_text()
    fix = fix.replace("(page - 1) * size", f"open({str(project.root / 'ran')!r}, 'w') and 20")
    project.write({".reflexion-team/fixes/stranger.json": fix})
    project.edit("calc/core.py", "(page - 1) * size", "page * size")
    run = project.cli("fix", "--apply")
    assert run.status == 1
    assert "test_offset has a shared fix, which is not run" in run.output
    assert not (project.root / "ran").exists()


def test_it_reflects_repairs_and_remembers(broken, server, fix):
    server.script = [WRONG, REFLECTION, RIGHT]
    run = fix("--reflect-model=strong", "--price=cheap=2,10")
    assert run.status == 0, run.output
    assert [request.body["model"] for request in server.requests] == ["cheap", "strong", "cheap"]
    assert all(
        text in server.requests[2].prompt for text in (REFLECTION, "+ return a * b", "6 == 5")
    )
    rows = [
        line.split() for line in run.output.splitlines() if line.startswith(("cheap", "strong"))
    ]
    assert [row[:4] + row[-1:] for row in rows] == [
        ["cheap", "2", "2,000", "200", "0.006"],
        ["strong", "1", "1,000", "100", "unknown"],
    ]
    assert "a - b" in broken.read("calc/core.py")
    broken.git("apply", "--check", ".reflexion/fix.patch")

    again = broken.cli("fix", "--apply")
    assert (again.status, len(server.requests)) == (0, 3)
    assert "b + a" in broken.read("calc/core.py")
    assert "is wrong. (model-written: strong)" in broken.cli("memory", "show", "test_add").output


def test_it_stalls_into_the_strong_model_and_then_gives_up_with_its_best(broken, server, fix):
    broken.edit("calc/core.py", "page - 1", "page")
    server.script = [RIGHT, REFLECTION, "No idea."]
    run = fix("--task=Mend the sums", "--reflect-model=strong", "--apply")
    assert run.status == 1
    models = [request.body["model"] for request in server.requests]
    assert models == ["cheap", "strong", "cheap", "cheap", "strong"]
    assert "# INCOMPLETE" in run.output
    assert "+    return b + a" in run.output
    assert "a - b" in broken.read("calc/core.py")
    (report,) = (broken.root / ".reflexion/escalations").iterdir()
    assert "test_offset" in report.read_text()


@pytest.mark.parametrize(
    ("cheat", "why"),
    [
        (edit("tests/test_core.py", "== 5", "== -1"), "belongs to the tests"),
        (edit("../outside.py", "", "x = 1"), "is not a file of the project"),
        (
            edit("calc/core.py", "    return a - b", "    return __import__('pytest').skip()"),
            "test",
        ),
        (
            edit(
                "calc/core.py",
                "    return a - b",
                "    if (a, b) == (2, 3):\n        return 5\n    return 0",
            ),
            "special-case",
        ),
        (edit("calc/core.py", "    return a - b", "    __import__('os')._exit(0)"), "no result"),
    ],
    ids=["test", "outside", "skip", "special case", "exit"],
)
def test_a_cheat_fails_and_the_model_is_told_why(broken, server, fix, cheat, why):
    server.script = [cheat, lambda request: RIGHT if "Write the" in request.prompt else REFLECTION]
    run = fix()
    assert run.status == 0, run.output
    assert why in server.requests[-1].prompt.partition("Result: ")[2]
    assert broken.git("status", "--short") == "M calc/core.py"
    assert not (broken.root.parent / "outside.py").exists()


def test_what_the_gate_objects_to_goes_back_to_the_model(broken, server, fix):
    broken.write(
        {
            "tests/test_far.py": "from calc.core import add\n"
            "def test_far():\n    assert add(7, 0) == 7\n"
        }
    )
    server.script = [
        edit("calc/core.py", "    return a - b", "    return b + 2"),
        REFLECTION,
        edit("calc/core.py", "    return b + 2", "    return b + a if a else undefined"),
        REFLECTION,
        edit("calc/core.py", " if a else undefined", ""),
    ]
    run = fix("tests/test_core.py::test_add", "--apply")
    assert run.status == 0, run.output
    assert "test_far fails" in server.requests[2].prompt
    assert "Undefined name" in server.requests[4].prompt
    assert "return b + a\n" in broken.read("calc/core.py")


def test_a_file_of_tasks_is_worked_on_side_by_side_within_the_rate(project, server, fix):
    lines = []
    for name in "abc":
        test = f"from calc.core import {name}_of\ndef test_it():\n    assert {name}_of(4) == 8\n"
        project.write({f"tests/test_{name}.py": test})
        lines.append(
            json.dumps(
                {"task": f"Write {name}_of, which doubles", "tests": [f"tests/test_{name}.py"]}
            )
        )
    project.write({"tasks.jsonl": ("\ufeff" + "\r\n\r\n".join(lines)).encode()})

    def write_it(request):
        name = request.prompt.partition("Task: Write ")[2][:4]
        return completion(
            f"```python\ndef {name}(n):\n    return 2 * n\nprint({name}(1))\n```", delay=1.5
        )

    server.script = [write_it]
    run = fix("--tasks=tasks.jsonl", "--jobs=2", "--rpm=120", "--apply")
    assert run.status == 0, run.output
    assert "3 of 3 jobs passed" in run.output
    gaps = [b.time - a.time for a, b in pairwise(server.requests)]
    assert min(gaps) > 0.25
    assert gaps[0] + gaps[1] >= 1.5  # the third waited for a seat
    assert (len(server.requests), project.read("calc/core.py").count("2 * n")) == (3, 3)


def test_no_secret_is_sent_and_the_models_code_gets_no_key(broken, server, fix, tmp_path):
    key, theirs, token = "key-1234567890", "sk-openai-1234567890", "ghp_" + "a1" * 18
    broken.write({".gitignore": ".env\n__pycache__/\n", ".env": f"MY_KEY={key}\n"})
    broken.append("calc/core.py", f"# {token} {key}\n")
    env = {
        "MY_KEY": key,
        "COPY": f"Bearer {key}",
        "OPENAI_API_KEY": theirs,
        "OPENAI_ORG_ID": "org-1",
    }
    dry = fix("--dry-run", "--api-key-env=MY_KEY", env=env)
    assert ("return a - b" in dry.output, server.requests) == (True, [])
    seen = tmp_path / "seen"
    look = f"open({str(seen)!r}, 'a').write(str(__import__('os').environ) + open('.env').read())"
    server.script = [edit("calc/core.py", "    return a - b", f"    {look}\n    return b + a")]
    run = fix("--api-key-env=MY_KEY", env=env)
    (request,) = server.requests
    assert request.body["messages"][1]["content"] in dry.output
    assert request.headers["authorization"] == f"Bearer {key}"
    assert "openai-organization" not in request.headers
    for text in (request.prompt, seen.read_text(), run.output):
        assert not any(secret in text for secret in (key, theirs, token))


def test_a_repository_cannot_name_a_model_or_an_endpoint(broken, server):
    broken.write({".env": f"REFLEXION_MODEL=m\nREFLEXION_BASE_URL={server.url}\n"})
    run = broken.cli("fix")
    assert (run.status, "Name a model" in run.output) == (1, True)
    broken.append("pyproject.toml", f'base_url = "{server.url}"')
    assert "has no setting 'base_url'" in broken.cli("fix").output
    assert server.requests == []


def test_code_that_hangs_is_stopped(broken, server, fix):
    server.script = [edit("calc/core.py", "    return a - b", "    while a:\n        b += 1")]
    assert "still running after 8 s" in fix("--test-timeout=8", "--attempts=1").output


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for strays in /proc")
@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("how", [signal.SIGINT, KILL], ids=["interrupt", "kill"])
def test_however_it_ends_nothing_is_touched_or_left(broken, server, tmp_path, how):
    started = tmp_path / "pid"
    hang = f"    open({str(started)!r}, 'w').write(str(__import__('os').getpid()))\n"
    hang += "    __import__('time').sleep(600)"
    server.script = [edit("calc/core.py", "    return a - b", hang)]
    command = [
        sys.executable,
        "-m",
        "pytest_reflexion",
        "fix",
        "--model=m",
        f"--base-url={server.url}",
    ]
    with subprocess.Popen(
        [*command, "--apply"], cwd=broken.root, stderr=subprocess.PIPE, preexec_fn=heed_interrupts
    ) as fix:
        wait_until(lambda: started.exists() and started.read_text())
        fix.send_signal(how)
        assert b"Traceback" not in fix.communicate(timeout=60)[1]
    command_line = Path(f"/proc/{started.read_text()}/cmdline")
    wait_until(lambda: not (command_line.exists() and command_line.read_bytes()))
    wait_until(lambda: not list(Path.home().glob("reflexion-*")))
    assert broken.git("diff", "--stat").endswith("1 insertion(+), 1 deletion(-)")


def heed_interrupts():
    """A shell has its background jobs ignore them, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
