"""The one exception that users are meant to read."""

from collections.abc import Mapping, Sequence
from typing import Any


class UserError(Exception):
    """Bad input or a broken set-up. The message says what happened and what to do next."""


def describe(error: UserError | OSError) -> str:
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror}. Mend that, and run again."
    return str(error)


def first_problem(problems: Sequence[Mapping[str, Any]]) -> str:
    """One line for what pydantic found."""
    return f"{'.'.join(map(str, problems[0]['loc'])) or 'content'}: {problems[0]['msg']}"
