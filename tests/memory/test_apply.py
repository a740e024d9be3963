"""`reflexion apply`: wholly or not at all, and only inside the repository."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_reflexion.memory.records import Action, Cure, Entry, Fix, Hunk
from tests.memory.bench import BAD, CORE, GOOD, OFFSET

MEND = Hunk(CORE, [f"    return {BAD}"], [f"    return {GOOD}"], scope="offset")
posix = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and file modes")


def remember(bench, *hunks, actions=()):
    fix = Fix(Cure(list(hunks), list(actions)), "2026-01-02")
    with bench.store() as store, store.writing():
        store.add_fix(fix)
        store.link(Entry.of(OFFSET, fix.learned), fix.id, OFFSET.key, "")
    return fix.id


def new_file(path):
    return Hunk(str(path), [], ["x = 1"], whole_file=True)


def files(bench):
    found = (path for path in bench.root.parent.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found if ".reflexion" not in path.parts}


def assert_refused(bench, name, why):
    before = files(bench)
    assert why in bench.refusal("apply", name)
    assert files(bench) == before


@pytest.fixture
def good(bench):
    """The text of the source, which is then broken."""
    text = bench.project.read(CORE)
    bench.project.edit(CORE, GOOD, BAD)
    return text


def test_it_shows_the_fix_and_applies_it_once(bench, good):
    name = remember(bench, MEND)
    assert "Nothing was changed" in bench.cli("apply", name, "--dry-run").out
    assert bench.project.read(CORE) != good
    assert f"+ return {GOOD}" in bench.cli("apply", name[:5]).out
    assert bench.project.read(CORE) == good
    assert "in place already" in bench.cli("apply", "test_offset").out


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: text.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(lambda text: text.replace("\n", "\r\n", 1).encode(), id="mixed endings"),
        pytest.param(lambda text: text.replace("\n", "\r").encode(), id="CR"),
        pytest.param(lambda text: text.encode("utf-8-sig"), id="BOM"),
        pytest.param(lambda text: text.rstrip().encode(), id="no last newline"),
        pytest.param(
            lambda text: f"# coding: latin-1\n# é\n{text}".encode("latin-1"), id="Latin-1"
        ),
    ],
)
def test_the_file_stays_as_it_was_saved(bench, saved):
    name, good = bench.learn(), bench.project.read(CORE)
    bench.project.write({CORE: saved(good.replace(GOOD, BAD))})
    assert bench.cli("apply", name).status == 0
    assert (bench.root / CORE).read_bytes() == saved(good)


@posix
def test_the_mode_stays(bench, good):
    (bench.root / CORE).chmod(0o755)
    bench.cli("apply", remember(bench, MEND))
    assert (bench.root / CORE).stat().st_mode & 0o777 == 0o755


def test_it_follows_a_file_that_moved(bench, good):
    bench.project.git("mv", CORE, "calc/paging.py")
    assert "Applied to calc/paging.py" in bench.cli("apply", remember(bench, MEND)).out
    assert bench.project.read("calc/paging.py") == good


def test_the_same_line_in_another_function_is_left_alone(bench, good):
    twin = f"def end(page, size):\n    return {BAD}\n"
    bench.project.append(CORE, twin)
    name = remember(bench, MEND)
    assert bench.cli("apply", name).status == 0
    assert bench.project.read(CORE) == f"{good}\n\n{twin}"
    bench.project.edit(CORE, GOOD, "sum([size] * page)")
    assert_refused(bench, name, f"`return {BAD}` is not in offset")


def test_it_creates_fills_and_deletes_files(bench):
    bench.project.write({"stray.py": "y = 2\n"})
    delete = Hunk("stray.py", ["y = 2"], [], whole_file=True)
    fill = Hunk("calc/__init__.py", [], ["z = 3"])
    assert bench.cli("apply", remember(bench, new_file("a/b.py"), delete, fill)).status == 0
    assert bench.project.read("a/b.py") == "x = 1\n"
    assert bench.project.read("calc/__init__.py") == "z = 3\n"
    assert not (bench.root / "stray.py").exists()


def test_what_is_no_edit_is_left_to_the_user(bench, good):
    action = Action("variable", "ORIGIN", "added")
    for hunks, status in (([], 1), ([MEND], 0)):
        answer = bench.cli("apply", remember(bench, *hunks, actions=[action]))
        assert "Do this yourself: set the environment variable ORIGIN." in answer.out
        assert answer.status == status


@pytest.mark.parametrize(
    ("hunk", "why"),
    [
        (Hunk("tests/test_core.py", ["gone()"], ["new()"]), "`gone()` is not there"),
        (Hunk("calc/gone.py", ["a = 1"], ["a = 2"]), "the file is gone"),
        (Hunk(CORE, ["    return a + b"], ["    return (a"]), "would not be valid Python"),
        (Hunk(CORE, ["    return a + b"], ["    return '[redacted]'"]), "a secret was removed"),
        (replace(MEND, added=["    return 0"]), "fall on the same lines"),
        (Hunk("pyproject.toml", ["other"], [], whole_file=True), "that it deletes has changed"),
        (new_file("calc"), "that path is taken"),
        (new_file("__pycache__/x.py"), "git ignores it"),
        (new_file("../beside.py"), "Nothing was changed"),
        (new_file(".git/notes"), "not a file of the project"),
        (new_file(".reflexion-team/waivers/a.json"), "not a file of the project"),
        (new_file("a\0b"), "not a file of the project"),
    ],
)
def test_one_part_that_does_not_fit_stops_it_all(bench, good, hunk, why):
    assert_refused(bench, remember(bench, MEND, hunk), why)


def test_an_absolute_path_is_refused(bench, tmp_path):
    assert_refused(bench, remember(bench, new_file(tmp_path / "x.py")), "not a file of the project")


@posix
@pytest.mark.parametrize(
    ("target", "path"),
    [
        ("../outside", "link/x.py"),
        ("../outside/y.py", "link"),
        ("../none", "link"),
        ("link", "link"),
    ],
    ids=["folder", "file", "dangling", "circular"],
)
def test_it_does_not_write_through_a_link(bench, tmp_path, target, path):
    bench.project.write({"../outside/y.py": "y = 2\n"})
    (bench.root / "link").symlink_to(target)
    assert_refused(bench, remember(bench, new_file(path)), "through a link")


def test_a_write_that_fails_halfway_is_taken_back(bench, good, monkeypatch):
    name, real = remember(bench, MEND, new_file("a.py"), new_file("b.py")), Path.replace

    def replace_all_but_b(draft, target):
        if target.name == "b.py":
            raise OSError(28, "No space left on device")
        return real(draft, target)

    monkeypatch.setattr(Path, "replace", replace_all_but_b)
    assert_refused(bench, name, "No space left")


def test_a_failure_with_no_fix_says_so(bench):
    bench.run(OFFSET)
    assert "no edit was learned" in bench.refusal("apply", "test_offset")
