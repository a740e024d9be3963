"""The analyst's end of the conversation that `messages` describes."""

import gc
import importlib.util
import os
import pickle
import queue
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, BinaryIO, NoReturn

from pytest_reflexion import apology, janitor, process, progress, workspace
from pytest_reflexion.analyst import opening
from pytest_reflexion.analyst.messages import Request
from pytest_reflexion.change.module import FRAMES

_core_is_free = threading.Event()  # mypy has ended, or the tests have
_has_concluded = threading.Event()


def main() -> None:
    if sys.platform != "win32" and os.fork():
        os._exit(0)  # so as to be no child of pytest, whose tests may count or wait for theirs
    gc.disable()  # a short life, spent building syntax trees that are all needed to its end
    sys.setswitchinterval(0.0005)  # or the checkers' threads wait for our imports, step by step
    sys.setrecursionlimit(FRAMES)
    answer, sys.stdout = partial(_answer, sys.stdout.buffer), sys.stderr
    request: Request = pickle.load(sys.stdin.buffer)
    tempfile.tempdir = str(request.folder)  # so that nothing is left when we exit in mid-step
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    holding = ExitStack()
    listener = threading.Thread(target=_listen, args=(request, inbox, holding))
    progress.relay = answer
    try:
        try:
            holding.enter_context(workspace.held(request.folder))
        finally:
            listener.start()
        _converse(request, inbox, answer)
    except Exception as error:
        answer(apology.for_fault(error))
    listener.join()


def _converse(
    request: Request, inbox: queue.SimpleQueue[Any], answer: Callable[[object], None]
) -> None:
    """Each part is imported only now, since what stands before it is being waited for."""
    os.chdir(request.root)
    begun = opening.begin(request)
    answer(begun.ready())
    from pytest_reflexion.analyst.checks import Checks

    checks = Checks(begun, request)
    if _cores() <= 2:  # a third process would take its time from the tests
        checks.when_done(_core_is_free.set)
        _core_is_free.wait()
    _import_coverage_bare()
    from pytest_reflexion.analyst.assessment import Assessment

    assessment = Assessment(request, begun, checks)
    assessment.prepare()
    workspace.sweep(request.folder.parent)
    conclusion = assessment.conclude(inbox.get())
    _has_concluded.set()
    answer(conclusion)


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _import_coverage_bare() -> None:
    """We need only its parser. Its `__init__` would load the tracers and every report."""
    if "coverage" not in sys.modules and (spec := importlib.util.find_spec("coverage")):
        sys.modules["coverage"] = importlib.util.module_from_spec(spec)


def _listen(request: Request, inbox: queue.SimpleQueue[Any], holding: ExitStack) -> NoReturn:
    """However pytest ends, `kill -9` included, its end of the pipe closes."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
            _core_is_free.set()
    finally:
        process.stop_all()
        holding.close()
        # A thread that is still at work could make the folder again, and only this ends them all.
        if not _has_concluded.is_set() and sys.platform != "win32":
            with suppress(OSError):
                os.execv(sys.executable, janitor.command(request.folder))
        janitor.remove(request.folder)
        os._exit(0)


def _answer(stream: BinaryIO, message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()


if __name__ == "__main__":
    main()
