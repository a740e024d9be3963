"""The analyst's end of the conversation that `link` describes."""

import gc
import importlib.util
import os
import pickle
import queue
import shutil
import sys
import threading
import traceback
from typing import Any, BinaryIO, NoReturn

from pytest_reflexion import process
from pytest_reflexion.analyst import opening
from pytest_reflexion.analyst.link import Request
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.state import FOLDER, State


def main() -> None:
    gc.disable()  # a short life, spent building syntax trees that are all needed to its end
    sys.setswitchinterval(0.0005)  # or the checkers' threads wait for our imports, step by step
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    request: Request = pickle.load(sys.stdin.buffer)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    listener = threading.Thread(target=_listen, args=(request, inbox))
    listener.start()
    try:
        begun = opening.begin(request)
        _answer(answers, begun.ready())
        _import_coverage_bare()
        from pytest_reflexion.analyst.assessment import Assessment  # while the tests run

        assessment = Assessment(request, begun)
        assessment.prepare()
        _answer(answers, assessment.conclude(inbox.get()))
    except UserError as error:
        _answer(answers, error)
    except Exception as error:
        _answer(answers, _apology(error, request))
    listener.join()


def _import_coverage_bare() -> None:
    """We need only its parser. Its `__init__` would load the tracers and every report."""
    if "coverage" not in sys.modules and (spec := importlib.util.find_spec("coverage")):
        sys.modules["coverage"] = importlib.util.module_from_spec(spec)


def _listen(request: Request, inbox: queue.SimpleQueue[Any]) -> NoReturn:
    """However pytest ends, `kill -9` included, its end of the pipe closes."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        process.stop_all()
        shutil.rmtree(request.folder, ignore_errors=True)
        os._exit(0)


def _answer(stream: BinaryIO, message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _apology(error: Exception, request: Request) -> UserError:
    State(request.root).record("crash", redact(traceback.format_exc()).splitlines())
    return UserError(
        f"the analysis failed ({type(error).__name__}: {redact(str(error))[:200]}), so there is no "
        f"verdict. If this repeats, report it with {FOLDER}/crash.json."
    )


if __name__ == "__main__":
    main()
