"""Cutting an edit into hunks, recognising them later, and putting them back."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module
from pytest_reflexion.memory import hunks, standing
from pytest_reflexion.memory.patch import Misfit, patched
from pytest_reflexion.memory.standing import Standing

quick = settings(derandomize=True, database=None, deadline=None, max_examples=150)
FORMS = {
    "kept": (["{} = 0"], ["{} = 0"]),
    "edited": (["{} = 1"], ["{} = 2"]),
    "added": ([], ["{} = 3"]),
    "removed": (["{} = 4"], []),
    "split": (["{} = 5"], ["{} = 6", "{} += 7"]),
}


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def cut(old, new, path="a.py"):
    file = ChangedFile(path, path, Module(path, old), Module(path, new))
    return list(hunks.cut(file, lambda module, line: bool(module.line(line))))


@st.composite
def edits(draw):
    """Two versions of a file whose lines can be told apart."""
    fates = list(enumerate(draw(st.lists(st.sampled_from(list(FORMS)), max_size=12))))
    return [
        text(line.format(f"name{n}") for n, fate in fates for line in FORMS[fate][side])
        for side in (0, 1)
    ]


@quick
@given(edits(), st.sampled_from(["\n", "\r\n"]))
def test_hunks_make_the_new_text_of_the_old(edit, newline):
    old, new = edit
    result = patched("a.py", old.replace("\n", newline), cut(old, new))
    assert result == new.replace("\n", newline if old else "\n")


@quick
@given(edits())
def test_each_hunk_is_undone_before_and_in_place_after(edit):
    old, new = edit
    for hunk in cut(old, new):
        assert standing.of(hunk, Module("a.py", old)) is Standing.UNDONE
        assert standing.of(hunk, Module("a.py", new)) is Standing.IN_PLACE


@quick
@given(*[st.lists(st.sampled_from("abc"), max_size=8).map(text)] * 2)
def test_among_repeated_lines_it_refuses_rather_than_guess(old, new):
    try:
        result = patched("a.txt", old, cut(old, new, "a.txt"))
    except Misfit:
        return
    assert result == new


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("return scale(parts[1], 60) + scale(parts[2], 1)", Standing.IN_PLACE),
        ("return scale(parts[1],\n  60) + scale(parts[2], 1)  # why", Standing.IN_PLACE),
        ("return scale(parts[1], 60) + parts[2]", Standing.IN_PLACE),
        ("return scale(parts[3], 60) + scale(parts[2], 1)", Standing.UNDONE),
        ("return scale(fields[3], 60) + scale(fields[2], 1)", Standing.UNDONE),
        ("return scale(parts[0], 60) + scale(parts[2], 1)", Standing.DIVERGED),
        ("return sum(map(int, parts))", Standing.DIVERGED),
    ],
)
def test_a_line_that_was_edited_again_is_judged_by_the_tokens_of_the_fix(body, wanted):
    form = "def minutes(parts):\n    return scale(parts[{}], 60) + scale(parts[2], 1)\n"
    (hunk,) = cut(form.format(3), form.format(1))
    assert standing.of(hunk, Module("a.py", f"def minutes(parts):\n    {body}\n")) is wanted


def test_one_neighbour_tells_a_line_from_its_twin():
    form = "def ok(x):\n    if x:\n        return {}\n    if {}:\n        return True\n"
    (hunk,) = cut(form.format(False, "-x"), form.format(True, "-x"))
    assert standing.of(hunk, Module("a.py", form.format(False, "+x"))) is Standing.UNDONE
