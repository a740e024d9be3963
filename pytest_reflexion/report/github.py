"""In a GitHub Actions job, flags become annotations and the run gets a summary."""

import os
from collections.abc import Iterator
from pathlib import Path

from pytest_reflexion.environment import is_in_workspace
from pytest_reflexion.flags import count
from pytest_reflexion.report import markdown, view
from pytest_reflexion.report.view import Json, plain

# GitHub's limits. It drops further annotations in silence, and a larger summary whole.
_MOST_OF_A_LEVEL = 10
_LONGEST_MESSAGE = 4096
_LARGEST_SUMMARY = 2**20

_LEVELS = {"blocks": "error", "warning": "warning", "waived": "notice"}
_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def publish(bundle: Json, root: Path) -> str:
    """Write the job's summary, and return what to print. Outside a job, nothing."""
    if os.environ.get("GITHUB_ACTIONS") != "true" or not is_in_workspace(root, "GITHUB_WORKSPACE"):
        return ""
    lines = list(annotations(bundle))
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            _add_summary(bundle, Path(file))
        except OSError as error:
            lines.append(f"The job's summary could not be written: {error.strerror}.")
    return "".join(f"{line}\n" for line in lines)


def annotations(bundle: Json) -> Iterator[str]:
    for standing, level in _LEVELS.items():
        flags = [flag for flag in bundle["flags"] if view.standing(flag) == standing]
        room = _MOST_OF_A_LEVEL - (len(flags) > _MOST_OF_A_LEVEL)
        for flag in flags[:room]:
            message = "\n".join([flag["message"][:3000], *view.remedy(flag)])
            title = f"reflexion: {flag['rule']} [{flag['id']}]"
            line = flag["path"] and flag["line"]
            yield _command(level, message, file=flag["path"], line=line, title=title)
        if rest := flags[room:]:
            said = f"{count(len(rest), 'more flag')}: see the job's summary."
            yield _command(level, said, title="reflexion")


def _command(level: str, message: str, **properties: object) -> str:
    given = (f"{k}={plain(str(v)).translate(_IN_PROPERTIES)}" for k, v in properties.items() if v)
    text = plain(message)[:_LONGEST_MESSAGE].translate(_IN_MESSAGES)
    return f"::{level} {','.join(given)}::{text}"


def _add_summary(bundle: Json, file: Path) -> None:
    with file.open("ab") as summary:
        for most in (100, 10, 0):
            text = f"\n{markdown.render(bundle, most)}".encode(errors="replace")
            if summary.tell() + len(text) <= _LARGEST_SUMMARY:
                summary.write(text)
                return
