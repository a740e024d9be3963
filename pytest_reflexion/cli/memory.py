"""`reflexion memory` and `reflexion note`: read and edit what is remembered."""

import argparse
import sys
import textwrap
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pytest_reflexion import progress
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import answer, given_text
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import count, some
from pytest_reflexion.memory import damage, exchange, meaning, personal, team
from pytest_reflexion.memory.records import REFLECTION, Entry, Fix
from pytest_reflexion.memory.store import Store, project_path
from pytest_reflexion.observation import function_of, normalise
from pytest_reflexion.redact import encodable, include_env_files, redact
from pytest_reflexion.report.view import plain
from pytest_reflexion.state import find_root
from pytest_reflexion.verdict import LastRun, NoVerdict

LONGEST_TEXT = 20_000  # of a note; a search uses the end of a longer text
LONGEST_PASTE = 2**24


@contextmanager
def opened() -> Iterator[tuple[Store, Path]]:
    root = find_root(Path.cwd())
    include_env_files(root)
    path = project_path(Repository(root))
    with damage.explained(path), closing(damage.open_store(path)) as store:
        for problem in team.take_in(store, root):
            print(f"reflexion: {plain(redact(problem))}", file=sys.stderr)
        yield store, root
        if store.was_changed:
            damage.keep_spare(store)


def find(store: Store, name: str) -> tuple[Fix | None, list[Entry]]:
    """A fix with the failures that it cured, or one failure. `name` is an id, or a test's name."""
    name = encodable(name)
    fixes, entries = (
        (store.fixes_starting(name), store.entries_starting(name)) if name else ([], [])
    )
    if not (fixes or entries):
        failing = {id_ for test, id_ in _failing_now().items() if name in _names(test)}
        entries = [entry for id_ in sorted(failing) for entry in store.entries_starting(id_)]
        entries = entries or [e for e in store.search(name, most=200) if name in _names(e.test)]
    if len(fixes) + len(entries) > 1:
        ids = [fix.id for fix in fixes] + [entry.id for entry in entries]
        raise UserError(f"{name!r} could be {plain(some(ids, 5))}. Give one of those ids.")
    if fixes:
        return fixes[0], store.entries_cured_by(fixes[0].id)
    if not entries:
        raise UserError(f"nothing is remembered as {name!r}. `reflexion memory list` has the ids.")
    return None, entries


def list_entries(options: argparse.Namespace) -> int:
    with opened() as (store, _):
        entries = store.entries(valuable_only=not options.all)
        empty = "Nothing is remembered yet. A fix is learned when a failing test passes again."
        return answer(options, _described(store, entries), _listing(store, entries) or empty)


def search(options: argparse.Namespace) -> int:
    text = given_text(options.text, LONGEST_PASTE)
    # Of a pasted traceback, the lines that pytest marks as the error say the most.
    errors = [line[1:] for line in text.splitlines() if line.startswith("E ")]
    with opened() as (store, _):
        query = normalise(("\n".join(errors) or text)[-LONGEST_TEXT:])
        entries = store.search(query)
        try:
            (alike,) = meaning.nearest(store, [query], least=0.35, patience=120)
            entries = list({entry.signature: entry for entry in alike[:5] + entries}.values())
        except UserError as error:
            print(f"reflexion: {plain(str(error))}", file=sys.stderr)
        empty = "Nothing like that is remembered."
        return answer(options, _described(store, entries), _listing(store, entries) or empty)


def show_entry(options: argparse.Namespace) -> int:
    with opened() as (store, _):
        fix, entries = find(store, options.id)
        fixes = [fix] if fix else store.fixes_for(entries[0].signature)
        blocks = [*map(_entry_block, entries), *map(_fix_block, fixes)]
        return answer(options, _described(store, entries), "\n\n".join(blocks))


def forget(options: argparse.Namespace) -> int:
    with opened() as (store, root), store.writing():
        found = [find(store, name) for name in options.ids]
        ids = [fix.id if fix else entries[0].id for fix, entries in found]
        cures = [
            f.id for fix, entries in found if not fix for f in store.fixes_for(entries[0].signature)
        ]
        _forget(store, found)
    with damage.explained(personal.path()), personal.opened() as own:
        if own:
            with own.writing():
                _forget(own, found)
    files = {path for name in ids + cures for path in (root / team.FOLDER).glob(f"{name}-*")}
    shared = sorted(path.relative_to(root).as_posix() for path in files)
    said = f"Forgot {some(ids, 10)}."
    if shared:
        said += f" The team still has it: delete {some(shared)}."
    return answer(options, {"forgotten": ids, "still_shared": shared}, said)


def share(options: argparse.Namespace) -> int:
    if bool(options.ids) == options.all:
        raise UserError("name the fixes to share by their ids, or give --all.")
    with opened() as (store, root):
        chosen = [find(store, name) for name in options.ids]
        chosen = chosen or [(None, [entry]) for entry in store.entries(valuable_only=True)]
        fixes: dict[str, Fix] = {}
        notes = []
        for fix, entries in chosen:
            if found := [fix] if fix else store.fixes_for(entries[0].signature):
                fixes |= {each.id: each for each in found}
            elif entries[0].reflection:
                notes += entries
            else:
                advice = "Add one in words with `reflexion note`."
                raise UserError(f"{entries[0].id} has no fix yet. {advice}")
        paths = {team.share(store, root, f, store.entries_cured_by(f.id)) for f in fixes.values()}
        paths |= {team.share(store, root, None, [entry]) for entry in notes}
    written = sorted(path.relative_to(root).as_posix() for path in paths)
    closing_words = "Read them, and commit them." if written else "There is nothing to share."
    return answer(options, {"written": written}, "\n".join([*written, closing_words]))


def import_files(options: argparse.Namespace) -> int:
    with opened() as (store, _), progress.step("importing"):
        result = exchange.import_files(store, options.files)
    added, known, problems = result.added, result.known, result.problems
    bad = count(len(problems), "bad line")
    said = [*problems, f"Imported {count(added, 'record')}; {known} known already, {bad}."]
    answer(options, {"added": added, "already_known": known, "problems": problems}, "\n".join(said))
    return 1 if problems and not (added or known) else 0


def export_files(options: argparse.Namespace) -> int:
    with opened() as (store, _):
        written = [str(path) for path in exchange.export(store, options.folder)]
    said = f"Wrote {count(len(written), 'file')} in {options.folder}."
    return answer(options, {"written": written}, said)


def switch_personal(options: argparse.Namespace) -> int:
    path = personal.path()
    if options.switch:
        with damage.explained(path):
            personal.switch(options.switch == "on")
    on = f"Fixes from all your projects are kept in {path}, and give leads."
    said = on if path.exists() else "Your personal memory is off."
    return answer(options, {"on": path.exists(), "path": str(path)}, said)


def note(options: argparse.Namespace) -> int:
    given = {name: text for name in REFLECTION if (text := getattr(options, name)) is not None}
    if not given:
        flags = "--solution, --root-cause, --why, --prevention or --lesson"
        raise UserError(f"say something with {flags}.")
    if any(len(text) > LONGEST_TEXT for text in given.values()):
        raise UserError(f"a note can be {LONGEST_TEXT:,} characters at most. Shorten it.")
    name = options.id or _only_failure()
    with opened() as (store, root):
        with store.writing():
            entries = find(store, name)[1]
            for entry in entries:
                merged = entry.reflection | {k: redact(text.strip()) for k, text in given.items()}
                entry.reflection = {field: text for field, text in merged.items() if text}
                store.save(entry)
        described = _described(store, entries)
    with damage.explained(personal.path()):
        personal.keep(root, entries)
    said = f"Noted for {some([entry.id for entry in entries])}. Its hints will show this."
    return answer(options, described, said)


def _forget(store: Store, found: list[tuple[Fix | None, list[Entry]]]) -> None:
    for fix, entries in found:
        if fix:
            store.forget_fix(fix.id)
        else:
            store.forget_entry(entries[0].signature)


def _names(test: str) -> set[str]:
    function = test.partition("[")[0]
    names = {test, function, test.partition("::")[2], function.partition("::")[2]}
    return (names | {function_of(test)}) - {""}


def _failing_now() -> dict[str, str]:
    """The ids of the last run's failures, by test."""
    with suppress(NoVerdict):
        return {f["nodeid"]: f["id"] for f in LastRun.load().content["failures"] if f["id"]}
    return {}


def _only_failure() -> str:
    ids = sorted(set(_failing_now().values()))
    if len(ids) != 1:
        choice = f"one of {some(ids, 5)}" if ids else "its id or its test's name"
        raise UserError(f"say which failure: give {choice}.")
    return ids[0]


def _described(store: Store, entries: list[Entry]) -> list[dict[str, Any]]:
    return [
        {
            "id": e.id,
            **asdict(e),
            "fixes": [{"id": f.id, **asdict(f)} for f in store.fixes_for(e.signature)],
        }
        for e in entries
    ]


def _listing(store: Store, entries: list[Entry]) -> str:
    lines = []
    for entry in entries:
        cures = [f"fix {fix.id}" for fix in store.fixes_for(entry.signature)]
        cures += ["note"] if entry.reflection else []
        heading = f"{entry.id}  {entry.first_seen}  {some(cures) or 'no fix yet'}  {entry.test}"
        lines += [heading.rstrip(), f"  {entry.headline}"]
    return "\n".join(lines)


def _entry_block(entry: Entry) -> str:
    where = f"at {entry.place}: {entry.source}" if entry.place else entry.source
    lines = [entry.test, where, entry.headline, *entry.notes()]
    return _block(f"failure {entry.id}, first seen {entry.first_seen}", lines)


def _fix_block(fix: Fix) -> str:
    return _block(f"fix {fix.id}, learned {fix.learned}, {fix.record}", fix.cure.lines())


def _block(heading: str, lines: list[str]) -> str:
    return f"{heading}\n" + textwrap.indent("\n".join(filter(None, lines)), "  ")
