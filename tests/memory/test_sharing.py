"""Fixes that are committed, for teammates and CI."""

import json

import pytest

from tests.memory.bench import ADD, BAD, CORE, GOOD, OFFSET, Bench
from tests.project import Project


def clone(bench, name):
    bench.project.git("clone", "-q", "--branch=main", ".", f"../{name}")
    return Bench(Project(bench.root.parent / name))


@pytest.fixture
def shared(bench):
    """The file of a shared fix, in a clone that did not learn it."""
    (path,) = bench.json("memory", "share", bench.learn())["written"]
    bench.project.begin()
    return clone(bench, "clone").root / path


@pytest.fixture
def teammate(shared):
    return Bench(Project(shared.parents[2]))


def test_fixes_from_two_branches_merge_and_a_fresh_clone_in_ci_shows_them(bench):
    ann, bob = clone(bench, "ann"), clone(bench, "bob")
    ann.json("note", ann.learn(), "--lesson", "Count from 1.")
    bob.learn()
    bob.project.edit(CORE, "a + b", "a - b")
    bob.run(ADD)
    bob.project.edit(CORE, "a - b", "a + b")
    bob.run()
    bench.project.git("checkout", "-q", "main")
    for each in (ann, bob):
        each.json("memory", "share", "--all")
        each.project.commit()
        bench.project.git("pull", "-q", "--no-rebase", "--no-edit", str(each.root))

    ci = clone(bench, "ci").project
    ci.git("checkout", "-qb", "work")
    ci.edit(CORE, GOOD, BAD)
    ci.edit(CORE, "a + b", "a - b")
    ci.commit()
    run = ci.gate(env={"CI": "true"})
    add, offset = run.hints("known-fix")
    assert "+ return a + b" in add
    assert f"+ return {GOOD}\nLesson: Count from 1." in offset
    assert ci.git("status", "--porcelain") == ""


def test_sharing_again_writes_the_same_file_with_no_path_of_this_machine(bench):
    first = bench.json("memory", "share", bench.learn())
    assert bench.json("memory", "share", bench.learn()) == first
    assert str(bench.root.parent) not in bench.project.read(first["written"][0])


def test_a_note_alone_can_be_shared(bench):
    bench.run(OFFSET)
    bench.json("note", "test_offset", "--solution", "Start the database.")
    bench.json("memory", "share", "test_offset")
    bench.project.begin()
    assert "Start the database." in clone(bench, "clone").run(OFFSET).hint("known-fix")


def test_a_withdrawn_fix_goes_unless_it_was_learned_here(bench, teammate, shared):
    assert teammate.fixes() == bench.fixes() != []
    for each in (bench, teammate):
        (each.root / shared.relative_to(teammate.root)).unlink()
    assert teammate.fixes() == []
    assert bench.fixes() != []


def test_an_edit_to_the_file_takes_effect(teammate, shared):
    before = teammate.fixes()
    shared.write_text(shared.read_text().replace(GOOD, "size * (page - 1)"))
    (now,) = teammate.fixes()
    assert [now] != before


@pytest.mark.parametrize("by_fix", [True, False])
def test_forget_says_that_the_team_still_has_it(teammate, shared, by_fix):
    answer = teammate.json("memory", "forget", teammate.fixes()[0] if by_fix else "test_offset")
    assert answer["still_shared"] == [f".reflexion-team/fixes/{shared.name}"]
    assert teammate.fixes() == []


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"<<<<<<< HEAD", "not JSON (line 1"),
        (b"[]", "content: "),
        (b'{"format": 1, "fix": {"cure": 1}}', "fix.cure: "),
        (b'{"format": 2}', "from a newer pytest-reflexion"),
        (b'{"format": "\xe9"}', "not UTF-8"),
        (b" " * (2**20 + 1), "at most 1 MiB"),
    ],
    ids=["conflict", "list", "shape", "newer", "encoding", "huge"],
)
def test_a_bad_file_is_named_and_the_rest_are_read(teammate, shared, content, why):
    shared.with_name("bad.json").write_bytes(content)
    told = teammate.break_offset()
    assert told.kinds == ["known-fix"]
    assert "fixes/bad.json was skipped" in told.notes[0]
    assert why in told.notes[0]


def test_a_checkout_with_crlf_and_a_bom_is_read(teammate, shared):
    shared.write_bytes(shared.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert teammate.break_offset().kinds == ["known-fix"]


def test_a_date_from_a_shared_file_cannot_lead_an_export_astray(teammate, shared, tmp_path):
    content = json.loads(shared.read_bytes())
    content["failures"][0]["entry"]["first_seen"] = "2026/01/02"
    shared.write_text(json.dumps(content))
    teammate.json("memory", "export", tmp_path / "out")
    assert (tmp_path / "out/mistakes/test_offset-2026-01-02.md").is_file()
