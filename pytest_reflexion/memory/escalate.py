"""The third strike: stop, and write down what whoever takes over needs to know."""

import re
import shlex
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pytest_reflexion import assignment
from pytest_reflexion.change.change import Change
from pytest_reflexion.flags import Hint, count, duration, some
from pytest_reflexion.markup import fenced
from pytest_reflexion.memory.diagnose import Diagnosis
from pytest_reflexion.memory.episodes import Episode, PastRun
from pytest_reflexion.memory.records import ID_LENGTH, Cure
from pytest_reflexion.redact import redact
from pytest_reflexion.state import FOLDER, write_atomically

STRIKES = 3
_KEPT_REPORTS = 20


@dataclass(frozen=True)
class Impasse:
    episode: Episode
    run: PastRun
    green: PastRun | None  # the last run in which the test passed
    since_green: Cure
    diagnosis: Diagnosis | None
    fix: Hint | None
    guess: str = ""

    @property
    def place(self) -> str:
        failure = self.episode.stage.failure
        return f"{failure.origin.path}:{failure.origin.line}" if failure.origin else failure.path

    @property
    def streak(self) -> str:
        return f"{count(self.episode.strikes, 'red run')} in a row"

    @property
    def cause(self) -> str:
        lines = [self.diagnosis.cause] if self.diagnosis else [self.guess] * bool(self.guess)
        if self.fix:
            lines += ["A remembered fix is not in place.", self.fix.text]
        elif self.since_green:
            lines += ["These edits, made since it last passed:", *self.since_green.lines(40)]
        return "\n".join(lines) or f"Unknown. It is raised at {self.place}."

    @property
    def check(self) -> str:
        nodeid = shlex.quote(self.episode.stage.failure.nodeid)
        return self.diagnosis.check if self.diagnosis else f"pytest {nodeid} --showlocals"

    @property
    def next_step(self) -> str:
        if self.fix:
            return "Put the remembered fix back, and run this one test."
        if self.episode.stage.attempts:
            return "Take back the edits that had no effect, then make the check above."
        return "Make the check above, before any further edit."


def escalate(impasse: Impasse, change: Change) -> Hint:
    path = _report(change.repository.root, impasse.episode.stage.failure.signature)
    body = "".join(
        f"\n## {title}\n\n{text}\n" for title, text in _sections(impasse, change).items()
    )
    try:
        write_atomically(path, redact(f"# Escalation\n{body}"))
        reports = sorted(path.parent.glob("*.md"), key=lambda each: each.stat().st_mtime)
        for old in reports[:-_KEPT_REPORTS]:
            old.unlink(missing_ok=True)
        handover = f"If that does not explain it, hand over {FOLDER}/escalations/{path.name}"
    except OSError as error:
        handover = f"The report for whoever takes over could not be written: {error.strerror}."
    stop = f"Stop: {impasse.streak}, with no progress."
    return Hint("escalation", f"{stop}\nCheck: {impasse.check}\n{handover}")


def close_report(root: Path, episode: Episode) -> None:
    for stage in episode.stages:
        with suppress(OSError):
            path = _report(root, stage.failure.signature)
            text = re.sub(
                r"(?m)(^## Result\n\n)\w+$", r"\1success", path.read_text("utf-8", "replace")
            )
            write_atomically(path, text)


def _sections(impasse: Impasse, change: Change) -> dict[str, str]:
    episode, diagnosis, green = impasse.episode, impasse.diagnosis, impasse.green
    failure, branch = episode.stage.failure, impasse.run.branch or "a detached HEAD"
    files = some([file.path for file in change.files], 8) or "no files"
    tried = [fenced("\n".join(attempt.lines(30))) for attempt in episode.stage.attempts]
    task = assignment.current(change.repository.state)
    asked = f"{task.text}\n" if task else ""
    note = f"`reflexion note {failure.signature[:ID_LENGTH]} --prevention ...`"
    return {
        "Task": fenced(f"{asked}On {branch}, against {change.base.name}: {files}"),
        "Failure": fenced(f"{failure.test}\nat {impasse.place}\n\n{failure.message}"),
        "Last green state": fenced(_green(green)) if green else "This test was not seen to pass.",
        "What was tried": "\n".join(tried) or "No edit to what this test depends on.",
        "Likely cause": fenced(impasse.cause),
        "One direct check": fenced(impasse.check),
        "Smallest safe next step": impasse.next_step,
        "Time spent": f"{duration(time.time() - episode.began)}, {impasse.streak}",
        "Result": "partial" if len(episode.stages) > 1 else "blocked",
        "Prevention": fenced(diagnosis.prevention)
        if diagnosis
        else f"Record it once it is known: {note}",
    }


def _report(root: Path, signature: str) -> Path:
    return root / FOLDER / "escalations" / f"{signature[:ID_LENGTH]}.md"


def _green(run: PastRun) -> str:
    when = datetime.fromtimestamp(run.time).strftime("%Y-%m-%d %H:%M")
    commit = f" at {run.head[:7]}" if run.head else ""
    return f"{when}, on {run.branch or 'a detached HEAD'}{commit}, and the edits of that time"
