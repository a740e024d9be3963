"""No stored fix is lost, a damaged file is never overwritten, and the verdict is unaffected."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from pytest_reflexion.memory import store as stores
from pytest_reflexion.memory.records import Entry
from tests.memory.bench import ADD, BAD, CORE, GOOD, OFFSET

FORMAT_1 = Path(__file__).with_name("format_1")
WRITER = """
import sys
from pathlib import Path
from pytest_reflexion.memory.store import Store

store = Store(Path(sys.argv[1]))
with store.writing():
    store.forget_fix(sys.argv[2])
    for number in range(1000):  # more than SQLite's cache holds, so the file itself is changed
        store.put("filler", str(number), "x" * 4000)
    print("writing", flush=True)
    sys.stdin.read()
"""


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


def set_aside(bench):
    return [path.read_bytes() for path in bench.path.parent.glob("memory-damaged-*.db")]


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def test_eight_runs_at_once(project, bench):
    name = bench.learn()
    project.edit(CORE, GOOD, BAD)
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda _: project.gate("-p", "no:cacheprovider"), range(8)))
    for run in runs:
        assert run.status == 1
        assert "reflexion: BLOCKED" in run.output
        assert f"reflexion apply {name}" in run.output
        assert "left out" not in run.output
    assert sum("Stop: " in run.output for run in runs) == 6  # no run's record was lost
    assert bench.fixes() == [name]


@pytest.mark.parametrize("damaged", [False, True], ids=["new", "damaged"])
def test_eight_writers_meet_a_store_that_must_first_be_made(project, bench, damaged):
    if damaged:
        bench.path.write_bytes(b"not a database" * 100)

    def take_in(number):
        project.write({f"../{number}.jsonl": f'{{"error": "e{number}", "solution": "s"}}'})
        first = project.cli("memory", "import", f"../{number}.jsonl")
        asked_again = "Run the command again" in first.output
        return project.cli("memory", "import", f"../{number}.jsonl") if asked_again else first

    with ThreadPoolExecutor(8) as pool:
        assert [run.output for run in pool.map(take_in, range(8)) if run.status] == []
    assert len(bench.json("memory", "list")) == 8
    assert len(set_aside(bench)) == damaged


def test_kill_9_in_mid_write(bench):
    name, size = bench.learn(), bench.path.stat().st_size
    command = [sys.executable, "-c", WRITER, bench.path, name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline().strip() == b"writing"
        writer.kill()
    assert bench.path.stat().st_size > size
    told = bench.break_offset()
    assert (told.kinds, told.notes, set_aside(bench)) == (["known-fix"], [], [])


def test_a_full_disk_costs_a_lesson_only_until_there_is_room(bench, monkeypatch):
    name, connect = bench.learn(), sqlite3.connect
    bench.project.edit(CORE, "a + b", "a - b")
    bench.run(ADD)
    bench.project.edit(CORE, "a - b", "a + b")
    bench.project.write({"long.txt": "words " * 50_000})

    def with_no_room(*args, **options):
        db = connect(*args, **options)
        db.execute("PRAGMA max_page_count = 1")  # never less than it has already
        return db

    with monkeypatch.context() as full:
        full.setattr(sqlite3, "connect", with_no_room)
        (note,) = bench.run().notes
        assert "disk is full" in note
        assert bench.fixes() == [name]
        assert "Check the disk" in bench.refusal(
            "note", name, "--why", "word " * 4000, "--lesson", "text " * 4000
        )
    assert "Remembered what cured test_add" in bench.run().notes[0]
    assert set_aside(bench) == []


@pytest.mark.skipif(os.name == "nt", reason="needs ulimit")
def test_a_full_disk_leaves_the_verdict_alone(project, bench):
    name = bench.learn()
    project.write({"long.txt": "words " * 80_000})
    run = project.run("sh", "-c", 'ulimit -f 400; exec "$0" -m pytest --reflexion', sys.executable)
    run.assert_complete()
    assert "The memory was left out" in run.output
    assert (bench.fixes(), set_aside(bench)) == ([name], [])


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(rewritten(lambda old: b"not a database" * 100), id="overwritten"),
        pytest.param(rewritten(lambda old: b""), id="emptied"),
        pytest.param(rewritten(lambda old: old[: len(old) // 2]), id="cut short"),
        pytest.param(rewritten(lambda old: old[:8192].ljust(len(old), b"\xff")), id="pages"),
        pytest.param(rewritten(lambda old: old.replace(b'{"hunks"', b'?"hunks"')), id="a row"),
        pytest.param(rewritten(lambda old: old.replace(b'"hunks"', b'"\xffunks"')), id="a byte"),
        pytest.param(lambda path: execute(path, "DROP TABLE links"), id="a table"),
    ],
)
def test_a_damaged_store_is_set_aside_and_its_fixes_are_kept(bench, damage):
    name = bench.learn()
    bench.take_in({"error": "imported", "solution": "kept"})
    damage(bench.path)
    content = bench.path.read_bytes()
    told = bench.break_offset()
    assert name in told.hint("known-fix")
    assert "The memory was damaged" in told.notes[0]
    assert bench.run(OFFSET).notes == []
    assert set_aside(bench) == [content]
    assert bench.take_in({"error": "imported", "solution": "kept"})["already_known"] == 1


def test_with_no_spare_copy_what_can_be_read_is_saved(bench):
    name = bench.learn()
    bench.path.with_name("memory-spare.db").unlink()
    execute(bench.path, "DROP TABLE notes")
    assert name in bench.break_offset().hint("known-fix")


def test_a_command_sets_it_aside_too_and_brings_back_nothing_forgotten(bench):
    bench.json("memory", "forget", bench.learn())
    for count in (1, 2):
        bench.path.write_bytes(b"not a database" * 100)
        assert "Run the command again" in bench.refusal("memory", "list")
        assert (bench.fixes(), len(set_aside(bench))) == ([], count)


def test_a_damaged_store_leaves_the_verdict_alone(project, bench):
    bench.path.write_bytes(b"not a database" * 100)
    run = project.gate()
    run.assert_complete()
    assert "The memory was damaged" in run.output


def test_a_newer_store_is_left_as_it_is(project, bench):
    bench.json("memory", "share", bench.learn())
    execute(bench.path, "PRAGMA user_version = 99")
    content = bench.path.read_bytes()
    run = project.gate()
    run.assert_complete()
    assert "from a newer pytest-reflexion" in run.output
    assert "Upgrade" in bench.refusal("memory", "list")
    assert bench.break_offset().kinds == ["known-fix"]  # the team's
    assert (bench.path.read_bytes(), set_aside(bench)) == (content, [])


def test_a_sqlite_that_lacks_what_we_need_costs_only_the_memory(bench, monkeypatch):
    monkeypatch.setattr(stores, "MIGRATIONS", ["CREATE VIRTUAL TABLE search USING absent (x)"])
    (note,) = bench.break_offset().notes
    assert "no such module" in note
    assert set_aside(bench) == []


def test_a_migration_keeps_the_fixes(bench, monkeypatch):
    name = bench.learn()
    monkeypatch.setattr(stores, "MIGRATIONS", [*stores.MIGRATIONS, "CREATE TABLE later (x)"])
    assert bench.fixes() == [name]
    execute(bench.path, "SELECT x FROM later")


def test_only_failures_that_taught_nothing_make_room(bench, monkeypatch):
    name = bench.learn()
    monkeypatch.setattr(stores, "_PLAIN_ENTRIES", 3)
    with bench.store() as store, store.writing():
        for number in range(10):
            store.save(Entry(f"{number:016}", "test", [], "plain"))
        store.trim()
    assert (len(bench.json("memory", "list", "--all")), bench.fixes()) == (4, [name])


@pytest.mark.parametrize(
    ("file", "place"), [("memory.db", ".reflexion"), ("fix.json", ".reflexion-team/fixes")]
)
def test_files_in_the_first_format_still_give_their_fix(project, file, place):
    """They were written by a real run. Never write them again: add the next format beside them."""
    (project.root / place).mkdir(parents=True)
    shutil.copy(FORMAT_1 / file, project.root / place)
    project.edit(CORE, GOOD, BAD)
    (hint,) = project.gate().hints("known-fix")
    assert hint.endswith(f"+ return {GOOD}\nLesson: Pages count from 1.")
