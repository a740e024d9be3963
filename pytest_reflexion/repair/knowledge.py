"""What a repair takes from the memory, and what it gives back."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from itertools import islice

from pytest_reflexion.change.change import Change
from pytest_reflexion.errors import UserError
from pytest_reflexion.memory import diagnose, leads
from pytest_reflexion.memory import patch as placing
from pytest_reflexion.memory.records import SHOWN_LINES, Cure, Entry, Fix, gist
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import Failure, by_cause
from pytest_reflexion.redact import redact, redact_all
from pytest_reflexion.repair import guard, patches
from pytest_reflexion.repair.patches import Patch

_MOST_TRIED = 3  # known fixes for one cause
_LABELS = {
    "root cause": "root_cause",
    "cause": "root_cause",
    "prevention": "prevention",
    "lesson": "lesson",
}
_FIELD = re.compile(rf"(?im)^[\W\d]*({'|'.join(_LABELS)})\W*:[*_ ]*\n?(\S.*)")


def known_fixes(
    store: Store, failure: Failure, patch: Patch, change: Change
) -> Iterator[tuple[Fix, Patch]]:
    """Those that fit on top of `patch`, and stay within what a repair may edit.

    Trying a fix runs it, so one that came from someone else is left out.
    """
    fixes = [fix for fix in store.fixes_for(failure.signature) if store.is_own(fix.id)]
    for fix in sorted(fixes, key=lambda fix: fix.failed - fix.worked)[:_MOST_TRIED]:
        with suppress(UserError):
            files = placing.plan(fix.cure, patches.applied(change.after, patch))
            edits = {path: content for path, content in files.items() if content is not None}
            if (
                files
                and edits == files
                and not any(guard.objection(path, change) for path in files)
            ):
                yield fix, patch | edits


def hints(store: Store, failures: list[Failure], change: Change) -> Iterator[str]:
    for failure, *_ in by_cause(failures)[:3]:
        for link in store.links(failure.signature)[:1]:
            yield "\n".join(["This once cured it:", *link.fix.cure.lines(SHOWN_LINES)])
        if (entry := store.entry(failure.signature)) and entry.notes():
            yield "\n".join(entry.notes())
        for attempt in map(Cure.restore, (store.get("attempts", failure.signature) or [])[-2:]):
            yield "\n".join(["This did not help:", *attempt.lines(10)])
        yield from (hint.text for hint in islice(leads.in_project(store, failure), 1))
        if diagnosis := diagnose.of_exception(failure, change.after, change.project or "."):
            yield diagnosis.cause


def learn(store: Store, failures: list[Failure], cure: Cure, notes: dict[str, str]) -> Fix:
    today = date.today().isoformat()
    fix = Fix(Cure.restore(redact_all(asdict(cure))), today)
    with store.writing():
        store.add_fix(fix)
        for failure in [failure for group in by_cause(failures) for failure in group[:5]]:
            entry = store.entry(failure.signature) or Entry.of(failure, today)
            entry.reflection = notes | entry.reflection
            store.link(entry, fix.id, failure.key, gist(failure.message))
    return fix


def notes_in(reply: str, model: str) -> dict[str, str]:
    """The fields of a reflection, each marked with its author."""
    said = {_LABELS[label.lower()]: text for label, text in reversed(_FIELD.findall(reply))}
    return {
        name: f"{redact(text.strip())[:500]} (model-written: {model})"
        for name, text in said.items()
    }
