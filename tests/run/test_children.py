"""The Pythons that a test starts are measured, and behave as they would without the gate."""

import os
import re
from unittest.mock import Mock

import pytest

from pytest_reflexion.observe import logbook
from tests.run.helpers import POINTS

WHOLE = {"covered": [1, 2, 3, 4, 5, 6], "missed": [], "unmeasured": []}

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
pytestmark = pytest.mark.usefixtures("untraced")


@pytest.mark.parametrize("options", [(), ("-n", "2"), ("--cov",)], ids=["alone", "xdist", "cov"])
def test_children_and_threads_are_measured(project, options):
    names = ("command", "fork", "spawn", "thread")
    project.write({f"calc/by_{name}.py": POINTS.replace("points", name) for name in names})
    project.write(
        {
            "tests/test_children.py": """
                import subprocess, sys
                from concurrent.futures import ThreadPoolExecutor
                from multiprocessing import get_context

                from calc import by_fork, by_spawn, by_thread

                def test_command():
                    code = "from calc.by_command import *; print(command(2000))"
                    assert int(subprocess.check_output([sys.executable, "-c", code])) == 22

                def test_pools():
                    for function in (by_fork.fork, by_spawn.spawn):
                        with get_context(function.__name__).Pool(1) as pool:
                            assert pool.apply(function, [2000]) == 22

                def test_thread():
                    assert ThreadPoolExecutor().submit(by_thread.thread, 2000).result() == 22
            """
        }
    )
    run = project.gate(*options)
    run.assert_complete()
    assert run.bundle["coverage"]["files"] == {f"calc/by_{name}.py": WHOLE for name in names}


def starting(code, check):
    return {
        "calc/loyalty.py": POINTS,
        "tests/test_child.py": f"""
            import subprocess, sys

            def test_child():
                code = "from calc.loyalty import points; points(2000); " + {code!r}
                child = subprocess.Popen([sys.executable, "-uc", code], stdout=-1, stderr=-2)
                {check}
        """,
    }


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_child_that_is_stopped_in_a_long_call_ends_at_once_and_keeps_its_lines(project, ending):
    check = f"child.stdout.readline(); child.{ending}(); assert child.wait(20) != 0"
    project.write(starting("print(); sum(range(2 * 10**9))", check))
    run = project.gate()
    run.assert_complete()
    assert run.bundle["coverage"]["files"] == {"calc/loyalty.py": WHOLE}


def test_a_child_finds_no_handler_and_no_common_module_loaded(project):
    code = (
        "import sys; loaded = {'json', 'random', 're', 'coverage'} & {*sys.modules}; "
        "import signal; print(loaded, signal.getsignal(signal.SIGTERM) == signal.SIG_DFL)"
    )
    project.write(starting(code, "assert child.communicate()[0].strip() == b'set() True'"))
    project.gate().assert_complete()


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(
            "import threading; from calc.more import points as more; "
            "threading.Thread(target=more, args=[1]).start()",
            id="a thread",
        ),
        pytest.param(
            "import os; from calc.more import points as more; "
            "os.wait() if os.fork() else (more(1), os._exit(0))",
            id="a fork",
            marks=forks,
        ),
    ],
)
def test_what_a_child_starts_is_measured_too(project, code):
    project.write(starting(code, "assert child.wait() == 0") | {"calc/more.py": POINTS})
    assert project.gate().bundle["coverage"]["files"]["calc/more.py"] == WHOLE


@forks
def test_a_daemon_keeps_its_own_files_and_its_lines(project):
    source = """
        import os

        def daemon(name, step):
            if os.fork():
                return os.wait()[1]
            os.closerange(3, 200)
            files = [os.open(name, os.O_WRONLY | os.O_CREAT) for _ in range(40)]
            if os.fork():
                os._exit(os.wait()[1] >> 8)
            os._exit(step(files))
    """
    test = """
        import os
        from calc.daemon import daemon

        def step(files):
            try:
                return sum(os.write(file, b"") for file in files)
            except OSError:
                return 1

        def test_it(tmp_path):
            assert daemon(tmp_path / "log", step) == 0
    """
    project.write({"calc/daemon.py": source, "tests/test_daemon.py": test})
    run = project.gate()
    run.assert_complete()
    assert run.bundle["coverage"]["changed_missed"] == 0


@pytest.mark.parametrize("patch", ["subprocess", "_exit"])
def test_the_projects_own_measuring_of_children_goes_on(project, patch):
    project.begin({".coveragerc": f"[run]\npatch = {patch}\n"})
    project.write(starting("", "assert child.wait() == 0"))
    run = project.gate("--cov=calc")
    assert run.bundle["coverage"]["files"] == {"calc/loyalty.py": WHOLE}
    (row,) = [row for row in run.output.splitlines() if "loyalty.py" in row and "%" in row]
    assert row.endswith("100%") == (patch == "subprocess")


@forks
@pytest.mark.parametrize("patch", ["subprocess", "_exit"])
def test_the_projects_own_measuring_of_forks_goes_on(project, patch):
    project.begin({".coveragerc": f"[run]\nparallel = true\npatch = {patch}\n"})
    test = """
        import os
        from calc.loyalty import points

        def test_fork():
            assert (os.wait()[1] if os.fork() else os._exit(points(0))) == 0
    """
    project.write({"calc/loyalty.py": POINTS, "tests/test_fork.py": test})
    runs = project.pytest("--cov=calc"), project.gate("--cov=calc")
    assert runs[1].bundle["coverage"]["files"] == {"calc/loyalty.py": WHOLE}
    bare, gated = (re.search(r"loyalty.py .*%", run.output)[0] for run in runs)
    assert bare == gated


def test_a_pytest_that_a_test_starts_has_nothing_to_warn_of(project):
    code = "import pytest; exit(pytest.main(['-Werror', '-pno:asyncio', 'tests/test_core.py']))"
    project.write(starting(code, "assert b'warning' not in child.communicate()[0].lower()"))
    project.gate().assert_complete()


def test_a_logbook_goes_on_over_many_pages(tmp_path):
    files = [str(tmp_path / name) for name in ("a.py", "b =\n\u00e9.py")]
    book = logbook.Logbook(str(tmp_path))
    for line in range(1, 5000):
        book.note(files[line % 2], line)
    assert len(list(tmp_path.glob("logbook*"))) > 2
    assert logbook.read(tmp_path) == {
        files[0]: set(range(2, 5000, 2)),
        files[1]: set(range(1, 5000, 2)),
    }


@pytest.mark.parametrize("left", [b" 12\0\0", b" 1\x003\n"], ids=["its end", "its middle"])
def test_a_line_that_a_killed_child_half_wrote_is_not_counted(tmp_path, left):
    file = str(tmp_path / "a.py")
    book = logbook.Logbook(str(tmp_path))
    book.note(file, 7)
    book.note(file, 123)
    (page,) = tmp_path.glob("logbook*")
    page.write_bytes(page.read_bytes().replace(b" 123\n", left))
    assert logbook.read(tmp_path) == {file: {7}}


@pytest.mark.parametrize(
    "refusal", [FileNotFoundError, RuntimeError], ids=["too late", "a sandbox"]
)
def test_a_child_that_cannot_write_is_not_disturbed(tmp_path, monkeypatch, refusal):
    monkeypatch.setattr(logbook, "open_file", refused := Mock(side_effect=refusal))
    book = logbook.Logbook(str(tmp_path))
    for line in (1, 2):
        book.note("a.py", line)
    assert (refused.call_count, logbook.read(tmp_path)) == (1, {})
