"""What the user reads in place of a traceback."""

from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.state import FOLDER, State


def for_fault(error: Exception, state: State) -> UserError:
    if isinstance(error, UserError):
        return error
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return UserError(f"{where}{error.strerror}. Mend that, and run again.")
    import traceback

    state.forget_caches()  # so that a damaged one costs one run, and not all
    trace = redact("".join(traceback.format_exception(error)))
    state.record("crash", {"traceback": trace.splitlines()})
    return UserError(
        f"a fault of ours ({type(error).__name__}: {redact(str(error))[:200]}) left no result. "
        f"If it repeats, report it with {FOLDER}/crash.json."
    )
