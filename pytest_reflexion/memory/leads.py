"""Loose matching: the cures of similar failures, and solutions that were imported."""

import re
from collections.abc import Iterator

from pytest_reflexion.flags import Hint
from pytest_reflexion.memory import meaning
from pytest_reflexion.memory.records import SHOWN_LINES, Entry, gist
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import Failure, function_of

PATIENCE = 2  # seconds that a test run waits for embeddings
_LEAST_COSINE = 0.65
_MOST_EMBEDDED = 5
_SAY_NOTHING = {"AssertionError", "Failed", "DocTestFailure", "MultipleDoctestFailures"}


def in_project(store: Store, failure: Failure) -> Iterator[Hint]:
    for entry in _similar(store, failure):
        if entry.signature != failure.signature:
            store.touch(entry.signature)
            exact = _is_imported(store, entry) and gist(entry.message) == gist(failure.message)
            if exact and "solution" in entry.reflection:
                heading = f"Imported for this error (reflexion memory show {entry.id}):"
                yield Hint("known-fix", "\n".join([heading, *entry.notes()]))
            else:
                yield _lead(store, entry)


def in_other_projects(personal: Store, failure: Failure, project: str) -> Iterator[Hint]:
    return (_lead(personal, e) for e in _similar(personal, failure) if e.project != project)


def by_meaning(store: Store, failures: list[Failure]) -> Iterator[tuple[Failure, Hint]]:
    telling = [failure for failure in failures if _is_telling(gist(failure.message))][
        :_MOST_EMBEDDED
    ]
    found = meaning.nearest(store, [gist(f.message) for f in telling], _LEAST_COSINE, PATIENCE)
    for failure, entries in zip(telling, found, strict=True):
        for entry in [entry for entry in entries if entry.signature != failure.signature][:1]:
            yield failure, _lead(store, entry)


def _is_telling(said: str) -> bool:
    return len(_words(said)) >= 2 and not said.startswith("assert")


def _similar(store: Store, failure: Failure) -> Iterator[Entry]:
    """The closest first. A failed comparison resembles too many others, but for its own test."""
    said, test = gist(failure.message), function_of(failure.key)
    telling = _is_telling(said)
    raised = bool(failure.chain) and failure.chain[-1] not in _SAY_NOTHING
    described = [e for e in store.noted_with(said) if _describes(e, said)]
    for entry in store.entries_saying(failure.message) + described:
        if _is_imported(store, entry):
            if telling or function_of(entry.test) == test:
                yield entry
        elif telling and raised:
            yield entry
    for entry in store.noted_with(test):
        if _is_imported(store, entry) and function_of(entry.test) == test:
            if entry.chain == failure.chain[:1]:
                yield entry


def _lead(store: Store, entry: Entry) -> Hint:
    where = f" in {entry.project}" if entry.project else ""
    where += f" at {entry.place}" if entry.place else ""
    lines = [f"A lead only. A similar failure{where}: {entry.headline}"]
    for link in store.links(entry.signature)[:1]:
        lines += ["It was cured by:", *link.fix.cure.lines(SHOWN_LINES)]
    return Hint("related", "\n".join([*lines, *entry.notes()]))


def _is_imported(store: Store, entry: Entry) -> bool:
    return not entry.place and not store.links(entry.signature)


def _describes(entry: Entry, said: str) -> bool:
    """Someone's description of an error is often a part of the real message."""
    described = _words(gist(entry.message))
    return len(described) >= 2 and len(described & _words(said)) >= 0.85 * len(described)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w+", text.lower()))
