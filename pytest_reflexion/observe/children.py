"""Where coverage.py measures, keep the lines that a multiprocessing child ran.

Leaving `with Pool()` tells the workers to exit and sends them SIGTERM, both at once. When the
signal lands while coverage.py is saving, as it does about one time in three, the lines are lost.
"""

import multiprocessing
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

_KEY = "reflexion"


def protect() -> None:
    """Make SIGTERM wait for this process's measurements to be saved, and then end it."""
    import coverage

    for measure in coverage.Coverage._instances:  # a run within a run has several
        vars(measure).update(save=_undisturbed(measure.save), _atexit=_undisturbed(measure._atexit))


def _undisturbed(step: Callable[..., None]) -> Callable[..., None]:
    def undisturbed(*args: object) -> None:
        if sys.platform == "win32":
            return step(*args)
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        try:
            # After the run its folder is gone. An error here would keep `os._exit` from ending a
            # forked child, which would then go on as a second pytest.
            with suppress(Exception):
                step(*args)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    return undisturbed


def protect_spawned() -> None:
    """Have `protect` called in children that start afresh, which inherit only this table."""
    vars(multiprocessing.current_process())["_config"][_KEY] = _Stowaway()


class _Stowaway:
    def __getstate__(self) -> bool:
        return True  # without a state, unpickling would not call `__setstate__`

    def __setstate__(self, _: bool) -> None:
        protect()
