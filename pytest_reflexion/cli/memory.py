"""`reflexion memory` and `reflexion note`: read and edit what is remembered."""

import argparse
import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import LastRun, NoVerdict, say, show
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import count, some
from pytest_reflexion.memory import exchange, team
from pytest_reflexion.memory import store as stores
from pytest_reflexion.memory.records import REFLECTION, Entry, Fix
from pytest_reflexion.memory.store import Store
from pytest_reflexion.observation import normalise
from pytest_reflexion.redact import include_env_files, redact
from pytest_reflexion.report.terminal import plain
from pytest_reflexion.state import find_root

LONGEST_TEXT = 20_000  # of a note; a search uses the end of a longer text


@contextmanager
def opened() -> Iterator[tuple[Store, Path]]:
    root = find_root(Path.cwd())
    include_env_files(root)
    path = stores.project_path(Repository(root))
    try:
        with closing(Store(path)) as store:
            for note in team.take_in(store, root):
                print(f"reflexion: {plain(note)}", file=sys.stderr)
            yield store, root
    except sqlite3.Error as error:
        if stores.is_damage(error):
            raise UserError(f"{stores.set_aside(path)} Run the command again.") from error
        raise UserError(
            f"the memory cannot be used: {error}. Check the disk, and try again."
        ) from error


def find(store: Store, name: str) -> tuple[Fix | None, list[Entry]]:
    """A fix with the failures that it cured, or one failure. `name` is an id, or a test's name."""
    fixes, entries = store.fixes_starting(name), store.entries_starting(name)
    if not (fixes or entries):
        named = [e for e in store.search(name, most=200) if name in _names(e.test)]
        entries = [e for e in named if e.id in _failing_now()] or named
    if len(fixes) + len(entries) > 1 or not name:
        ids = [fix.id for fix in fixes] + [entry.id for entry in entries]
        raise UserError(f"{name!r} could be {some(ids, 5)}. Give one of those ids.")
    if fixes:
        return fixes[0], store.entries_cured_by(fixes[0].id)
    if not entries:
        raise UserError(
            f"nothing is remembered as {name!r}. `reflexion memory list` shows the ids."
        )
    return None, entries


def list_entries(options: argparse.Namespace) -> int:
    with opened() as (store, _):
        entries = store.entries(valuable_only=not options.all)
        empty = "Nothing is remembered yet. A fix is learned when a failing test passes again."
        return _print_list(store, entries, options, empty)


def search(options: argparse.Namespace) -> int:
    text = sys.stdin.read() if options.text == ["-"] else " ".join(options.text)
    # Of a pasted traceback, the lines that pytest marks as the error say the most.
    errors = [line[1:] for line in text.splitlines() if line.startswith("E ")]
    query = normalise(("\n".join(errors) or text)[-LONGEST_TEXT:])
    with opened() as (store, _):
        return _print_list(store, store.search(query), options, "Nothing like that is remembered.")


def show_entry(options: argparse.Namespace) -> int:
    with opened() as (store, _):
        fix, entries = find(store, options.id)
        described = [_describe(store, entry) for entry in entries]
        if options.json:
            return _print_json(described)
        for entry in entries:
            where = f"\n  at {entry.place}: {entry.source}" if entry.place else ""
            say(f"failure {entry.id}, first seen {entry.first_seen}\n  {entry.test}{where}")
            say(
                "\n".join(
                    f"  {line}"
                    for text in (entry.headline, *entry.notes())
                    for line in text.split("\n")
                )
            )
        for each in [fix] if fix else _fixes(store, entries[0]):
            say(f"\nfix {each.id}, learned {each.learned}, worked {count(each.worked, 'time')}")
            say("\n".join(f"  {line}" for line in each.cure.lines()))
    return 0


def forget(options: argparse.Namespace) -> int:
    with opened() as (store, root), store.writing():
        found = [find(store, name) for name in options.ids]
        for fix, entries in found:
            if fix:
                store.forget_fix(fix.id)
            else:
                store.forget_entry(entries[0].signature)
    ids = [fix.id if fix else entries[0].id for fix, entries in found]
    shared = [
        p.relative_to(root).as_posix() for i in ids for p in (root / team.FOLDER).glob(f"{i}-*")
    ]
    if options.json:
        return _print_json({"forgotten": ids, "still_shared": shared})
    say(
        f"Forgot {some(ids, 10)}."
        + f" The team still has it: delete {some(shared)}." * bool(shared)
    )
    return 0


def share(options: argparse.Namespace) -> int:
    if bool(options.ids) == options.all:
        raise UserError("name the fixes to share by their ids, or give --all.")
    with opened() as (store, root):
        names = options.ids or [entry.id for entry in store.entries(valuable_only=True)]
        paths = set()
        for fix, entries in (find(store, name) for name in names):
            fixes = [fix] if fix else _fixes(store, entries[0])
            if not (fixes or entries[0].reflection):
                raise UserError(
                    f"{entries[0].id} has no fix yet. Add one in words with `reflexion note`."
                )
            paths |= {team.share(store, root, f, store.entries_cured_by(f.id)) for f in fixes}
            paths |= set() if fixes else {team.share(store, root, None, entries)}
    written = sorted(path.relative_to(root).as_posix() for path in paths)
    if options.json:
        return _print_json({"written": written})
    say(
        "\n".join([*written, "Read them, and commit them."])
        if written
        else "There is nothing to share."
    )
    return 0


def import_files(options: argparse.Namespace) -> int:
    with opened() as (store, _):
        results = [exchange.import_file(store, path) for path in options.files]
    added, known = sum(r.added for r in results), sum(r.known for r in results)
    problems = [problem for result in results for problem in result.problems]
    if options.json:
        _print_json({"added": added, "already_known": known, "problems": problems})
    else:
        say(
            "\n".join(
                [
                    *problems,
                    f"Imported {count(added, 'record')}; {known} known already, "
                    f"{count(len(problems), 'bad line')}.",
                ]
            )
        )
    return 1 if problems and not (added or known) else 0


def export_files(options: argparse.Namespace) -> int:
    with opened() as (store, _):
        written = [str(path) for path in exchange.export(store, options.folder)]
    if options.json:
        return _print_json({"written": written})
    say(f"Wrote {count(len(written), 'file')} in {options.folder}.")
    return 0


def personal(options: argparse.Namespace) -> int:
    path = stores.personal_path()
    resting = path.with_name("memory-off.db")
    if options.switch == "on" and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if resting.exists():
            resting.rename(path)
        else:
            Store(path).close()
    elif options.switch == "off" and path.exists():
        path.replace(resting)
    if options.json:
        return _print_json({"on": path.exists(), "path": str(path)})
    say(
        f"Fixes from all your projects are kept in {path}, and give leads."
        if path.exists()
        else "Your personal memory is off."
    )
    return 0


def note(options: argparse.Namespace) -> int:
    fields = {
        name: text.strip() for name in REFLECTION if (text := getattr(options, name)) is not None
    }
    if not fields:
        raise UserError(
            "say something with --solution, --root-cause, --why, --prevention or --lesson."
        )
    if any(len(text) > LONGEST_TEXT for text in fields.values()):
        raise UserError(f"a note can be {LONGEST_TEXT:,} characters at most. Shorten it.")
    failing = _failing_now()
    if not options.id and len(failing) != 1:
        choice = f"one of {some(failing, 5)}" if failing else "its id or its test's name"
        raise UserError(f"say which failure: give {choice}.")
    with opened() as (store, _), store.writing():
        entries = find(store, options.id or failing[0])[1]
        for entry in entries:
            merged = entry.reflection | {name: redact(text) for name, text in fields.items()}
            entry.reflection = {name: text for name, text in merged.items() if text}
            store.save(entry)
        if options.json:
            return _print_json([_describe(store, entry) for entry in entries])
    say(f"Noted for {some([entry.id for entry in entries])}. Its hints will show this.")
    return 0


def _names(test: str) -> set[str]:
    names = {test, test.partition("::")[2], test.rpartition("::")[2]}
    return names | {name.partition("[")[0] for name in names}


def _failing_now() -> list[str]:
    with suppress(NoVerdict):
        failures = LastRun.load().content["failures"]
        return list(dict.fromkeys(failure["id"] for failure in failures if failure["id"]))
    return []


def _fixes(store: Store, entry: Entry) -> list[Fix]:
    return list({link.fix.id: link.fix for link in store.links(entry.signature)}.values())


def _describe(store: Store, entry: Entry) -> dict[str, Any]:
    fixes = [{"id": fix.id, **asdict(fix)} for fix in _fixes(store, entry)]
    return {"id": entry.id, **asdict(entry), "fixes": fixes}


def _print_list(store: Store, entries: list[Entry], options: argparse.Namespace, empty: str) -> int:
    if options.json:
        return _print_json([_describe(store, entry) for entry in entries])
    for entry in entries:
        cures = [f"fix {fix.id}" for fix in _fixes(store, entry)] + ["note"] * bool(
            entry.reflection
        )
        say(f"{entry.id}  {entry.first_seen}  {some(cures) or 'no fix yet'}  {entry.test}")
        say(f"  {entry.headline}")
    if not entries:
        say(empty)
    return 0


def _print_json(value: object) -> int:
    show(json.dumps(value, indent=2) + "\n")
    return 0
