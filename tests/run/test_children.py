"""The Pythons that a test starts are measured, and behave as they would without the gate."""

import sys

import pytest

from pytest_reflexion.observe import logbook
from tests.run.helpers import POINTS

WHOLE = {"covered": [1, 2, 3, 4, 5, 6], "missed": [], "unmeasured": []}
MONITORED = hasattr(sys, "monitoring")

pytestmark = pytest.mark.usefixtures("untraced")
by_coverage = pytest.mark.skipif(MONITORED, reason="there, children keep a logbook")
by_logbook = pytest.mark.skipif(not MONITORED, reason="there, coverage.py measures children")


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


@by_coverage
def test_a_child_that_is_terminated_while_it_saves_keeps_its_lines(project):
    methods = ("fork", "spawn")
    project.write({f"calc/by_{name}.py": POINTS.replace("points", name) for name in methods})
    project.write(
        {
            "tests/test_children.py": """
                import os, signal
                from multiprocessing import get_context

                import coverage

                from calc import by_fork, by_spawn

                def work(function):
                    def interrupted(data, lines):
                        os.kill(os.getpid(), signal.SIGTERM)
                        add_lines(data, lines)

                    add_lines = coverage.CoverageData.add_lines
                    coverage.CoverageData.add_lines = interrupted
                    function(2000)

                def test_children():
                    for function in (by_fork.fork, by_spawn.spawn):
                        child = get_context(function.__name__).Process(target=work, args=[function])
                        child.start()
                        child.join()
                        assert child.exitcode == -signal.SIGTERM
            """
        }
    )
    run = project.gate()
    assert run.bundle["coverage"]["files"] == {f"calc/by_{name}.py": WHOLE for name in methods}


@by_coverage
def test_a_forked_child_ends_on_sigterm_though_a_measurement_cannot_be_saved(project):
    project.write({".coveragerc": "[run]\nsigterm = true\ndata_file = ../gone/lines\n"})
    test = """
        import multiprocessing, os, shutil, signal

        def ends():
            shutil.rmtree("../gone")
            open("../gone", "w").close()  # so that the outer measurement cannot be saved
            os.kill(os.getpid(), signal.SIGTERM)

        def test_child():
            os.makedirs("../gone", exist_ok=True)
            child = multiprocessing.get_context("fork").Process(target=ends)
            child.start()
            child.join()
            os.unlink("../gone")
            assert child.exitcode == -signal.SIGTERM
    """
    project.begin({"tests/test_child.py": test})
    run = project.run("coverage", "run", "-m", "pytest", "--reflexion")
    assert run.bundle["tests"]["counts"] == {"passed": 3}, run.output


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


@by_logbook
@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_child_that_is_stopped_in_a_long_call_ends_at_once_and_keeps_its_lines(project, ending):
    check = f"child.stdout.readline(); child.{ending}(); assert child.wait(20) != 0"
    project.write(starting("print(); sum(range(2 * 10**9))", check))
    run = project.gate()
    run.assert_complete()
    assert run.bundle["coverage"]["files"] == {"calc/loyalty.py": WHOLE}


@by_logbook
def test_a_child_finds_no_handler_and_no_common_module_loaded(project):
    code = (
        "import sys; loaded = {'json', 'random', 're', 'coverage'} & {*sys.modules}; "
        "import signal; print(loaded, signal.getsignal(signal.SIGTERM) == signal.SIG_DFL)"
    )
    project.write(starting(code, "assert child.communicate()[0].strip() == b'set() True'"))
    project.gate().assert_complete()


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


def test_a_child_that_outlives_the_run_is_not_disturbed(tmp_path):
    logbook.Logbook(str(tmp_path / "gone")).note("a.py", 1)
    assert not (tmp_path / "gone").exists()
