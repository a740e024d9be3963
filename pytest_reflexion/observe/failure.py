"""Describe an exception while its frames are still alive."""

import linecache
import os
import traceback
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import FrameType

from pytest_reflexion.observation import Failure, Frame
from pytest_reflexion.observe.locator import Locator
from pytest_reflexion.redact import include_env_files, known_secrets, redact

_LONGEST_MESSAGE = 2000
_MOST_FRAMES = 12
# pytest wraps these around what really went wrong.
_WRAPPERS = ("CollectError", "ConftestImportFailure")


def describe(
    error: BaseException | str, test: str, nodeid: str, phase: str, locator: Locator
) -> Failure:
    """`error` is text where pytest failed a test with no exception, as for a crashed worker."""
    # Settings libraries read these files without touching the environment.
    _include_env_files(locator.root, test.partition("::")[0])
    secrets = known_secrets()  # now, while the test's own variables are still set
    nodeid = redact(nodeid, secrets)
    if isinstance(error, str):
        return Failure(test, nodeid, phase, [], redact(error, secrets)[:_LONGEST_MESSAGE])
    chain = list(_causes(error))
    while len(chain) > 1 and type(chain[0]).__name__ in _WRAPPERS:
        del chain[0]
    frames = [_frames(link, locator, secrets) for link in chain]
    message = _message(chain[0])
    if len(chain) > 1:
        message += f"\ncaused by {_message(chain[-1])}"
    # What lies behind a failed assertion was caught by the test, so it was no surprise.
    telling = chain[:1] if isinstance(chain[0], AssertionError) else chain
    facts = {name: value for link in telling for name, value in _facts(link)}
    return Failure(
        test,
        nodeid,
        phase,
        chain=[type(link).__name__ for link in chain],
        message=redact(message, secrets)[:_LONGEST_MESSAGE],
        frames=frames[0],
        origin=next((found[-1] for found in reversed(frames) if found), None),
        facts={name: redact(value, secrets)[:300] for name, value in facts.items()},
    )


@cache
def _include_env_files(root: Path, test_file: str) -> None:
    include_env_files(*(root / folder for folder in Path(test_file).parents))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        elif type(error).__name__ == "MultipleDoctestFailures":
            error = vars(error)["failures"][0]
        elif type(error).__name__ == "UnexpectedException":
            error = vars(error)["exc_info"][1]
        else:
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _message(error: BaseException) -> str:
    kind = type(error).__name__
    if kind == "FixtureLookupError":
        return f"fixture {vars(error).get('argname')!r} not found"
    if kind == "DocTestFailure":
        example, got = vars(error)["example"], vars(error)["got"]
        return f"{example.source.strip()} gave {got.strip()!r}, not {example.want.strip()!r}"
    try:
        text = str(error.msg if isinstance(error, SyntaxError) else error)[: 5 * _LONGEST_MESSAGE]
    except Exception:  # the project's own __str__ may be what is broken
        text = "<unprintable>"
    if kind == "AssertionError" and text.startswith("assert"):
        return text
    return f"{kind}: {text}" if text else kind


def _frames(error: BaseException, locator: Locator, secrets: tuple[str, ...]) -> list[Frame]:
    places = [(f.f_code.co_filename, line, f.f_code.co_qualname) for f, line in _stack(error)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1, "<module>"))
    elif type(error).__name__ == "DocTestFailure":
        test, example = vars(error)["test"], vars(error)["example"]
        places = [(test.filename or "<", (test.lineno or 0) + example.lineno + 1, test.name)]
    ours = [(path, *place) for place in places if (path := locator.relative(place[0]))]
    return [
        Frame(path, line or 1, name, redact(linecache.getline(file, line or 1).strip(), secrets))
        for path, file, line, name in ours[-_MOST_FRAMES:]
    ]


def _stack(error: BaseException) -> list[tuple[FrameType, int]]:
    return list(traceback.walk_tb(error.__traceback__))


def _facts(error: BaseException) -> Iterator[tuple[str, str]]:
    """What the exception itself proves. Its message may only be quoting test data."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    stack = _stack(error)
    if isinstance(error, KeyError) and stack and error.args:
        if stack[-1][0].f_code is type(os.environ).__getitem__.__code__:
            yield "variable", str(error.args[0])
    elif isinstance(error, ModuleNotFoundError) and error.name:
        yield "module", error.name
    elif isinstance(error, FileNotFoundError) and error.filename:
        spawning = stack and stack[-1][0].f_code.co_name == "_execute_child"
        yield ("program" if spawning else "file"), str(error.filename)
    elif "FixtureLookupError" in kinds:
        yield "fixture", str(vars(error).get("argname"))
    elif isinstance(error, ConnectionRefusedError):
        yield "refused", ""
    elif any("Timeout" in kind for kind in kinds):
        yield "timeout", ""
    elif any("RateLimit" in kind or "TooManyRequests" in kind for kind in kinds):
        yield "rate-limit", ""
    elif "Failed" in kinds and stack and "pytest_timeout" in stack[-2:][0][0].f_code.co_filename:
        yield "timeout", ""
    holders = (vars(error), getattr(vars(error).get("response"), "__dict__", {}))
    codes = (holder.get(name) for holder in holders for name in ("code", "status", "status_code"))
    if any(isinstance(code, int) and code == 429 for code in codes):
        yield "rate-limit", ""
