"""What the user reads in place of a traceback."""

from pathlib import Path

from pytest_reflexion.errors import UserError, describe
from pytest_reflexion.redact import redact
from pytest_reflexion.state import FOLDER, State, find_root


def for_fault(error: Exception) -> UserError:
    if isinstance(error, UserError | OSError):
        return UserError(describe(error))
    import traceback

    state = State(find_root(Path.cwd()))
    state.forget_caches()  # so that a damaged one costs one run, and not all
    trace = redact("".join(traceback.format_exception(error)))
    state.record("crash", {"traceback": trace.splitlines()})
    return UserError(
        f"a fault of ours ({type(error).__name__}: {redact(str(error))[:200]}) left no result. "
        f"If it repeats, report it with {FOLDER}/crash.json."
    )
