"""The third strike: stop, and write down what whoever takes over needs to know."""

import re
import shlex
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pytest_reflexion.change.change import Change
from pytest_reflexion.flags import Hint, count, some
from pytest_reflexion.memory.diagnose import Diagnosis
from pytest_reflexion.memory.episodes import Episode, PastRun
from pytest_reflexion.memory.records import ID_LENGTH, Cure
from pytest_reflexion.redact import redact
from pytest_reflexion.state import FOLDER, write_atomically

STRIKES = 3
_KEPT_REPORTS = 20


def escalate(
    episode: Episode,
    change: Change,
    run: PastRun,
    green: PastRun | None,
    since_green: Cure,
    diagnosis: Diagnosis | None,
    fix: Hint | None,
) -> Hint:
    stage = episode.stages[-1]
    failure, origin = stage.failure, stage.failure.origin
    place = f"{origin.path}:{origin.line}" if origin else failure.path
    check = diagnosis.check if diagnosis else f"pytest {shlex.quote(failure.nodeid)} --showlocals"
    if diagnosis:
        cause = diagnosis.cause
    elif fix or since_green:
        cause = (
            "A remembered fix is not in place."
            if fix
            else "These edits, made since it last passed:"
        )
    else:
        cause = f"Unknown. It is raised at {place}."
    if fix:
        step = "Put the remembered fix back, and run this one test."
    elif stage.attempts:
        step = "Take back the edits that had no effect, then make the check above."
    else:
        step = "Make the check above, before any further edit."
    streak = f"{count(episode.strikes, 'red run')} in a row"
    files = some([file.path for file in change.files], 8) or "no files"
    path = _report(change.repository.root, failure.signature)
    sections = {
        "Task": fenced(
            f"On {run.branch or 'a detached HEAD'}, against {change.base.name}: {files}"
        ),
        "Failure": fenced(f"{failure.test}\nat {place}\n\n{failure.message}"),
        "Last green state": fenced(_green(green)) if green else "This test was not seen to pass.",
        "What was tried": "\n".join(fenced("\n".join(a.lines(30))) for a in stage.attempts)
        or "No edit to what this test depends on.",
        "Likely cause": fenced(
            "\n".join([cause, fix.text if fix else "\n".join(since_green.lines(40))]).strip()
        ),
        "One direct check": fenced(check),
        "Smallest safe next step": step,
        "Time spent": f"{_duration(time.time() - episode.began)}, {streak}",
        "Result": "partial" if len(episode.stages) > 1 else "blocked",
        "Prevention": fenced(diagnosis.prevention)
        if diagnosis
        else f"Record it once it is known: `reflexion note {path.stem} --prevention ...`",
    }
    body = "".join(f"\n## {title}\n\n{text}\n" for title, text in sections.items())
    write_atomically(path, redact(f"# Escalation\n{body}"))
    for old in sorted(path.parent.glob("*.md"), key=lambda p: p.stat().st_mtime)[:-_KEPT_REPORTS]:
        old.unlink(missing_ok=True)
    return Hint(
        "escalation",
        f"Stop: {streak}, with no progress.\n"
        f"Check: {check}\n"
        f"If that does not explain it, hand over {FOLDER}/escalations/{path.name}",
    )


def close_report(root: Path, episode: Episode) -> None:
    for stage in episode.stages:
        with suppress(FileNotFoundError):
            path = _report(root, stage.failure.signature)
            text = re.sub(r"(?m)(^## Result\n\n)\w+$", r"\1success", path.read_text("utf-8"))
            write_atomically(path, text)


def fenced(text: str) -> str:
    """Markdown in which the text stays text, whatever it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _report(root: Path, signature: str) -> Path:
    return root / FOLDER / "escalations" / f"{signature[:ID_LENGTH]}.md"


def _green(run: PastRun) -> str:
    when = datetime.fromtimestamp(run.time).strftime("%Y-%m-%d %H:%M")
    commit = f" at {run.head[:7]}" if run.head else ""
    return f"{when}, on {run.branch or 'a detached HEAD'}{commit}, and the edits of that time"


def _duration(seconds: float) -> str:
    return (
        count(round(seconds), "second") if seconds < 120 else count(round(seconds / 60), "minute")
    )
