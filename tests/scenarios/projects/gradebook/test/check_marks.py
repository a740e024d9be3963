import pytest

from gradebook import marks


def should_read_points():
    assert marks.parse_mark(" 17.5 ", 20) == 17.5


def should_read_a_percentage():
    assert marks.parse_mark("85%", 20) == 17


def should_load_a_sheet(book, quiz):
    marks.load_sheet(book, quiz, ["carol,16", "dave,50%"])
    assert book.final("carol") == 80
    assert book.final("dave") == 50


def should_refuse_a_sheet_with_a_bad_mark(book, quiz):
    with pytest.raises(ValueError):
        marks.load_sheet(book, quiz, ["carol,16", "dave,lost"])
    assert "carol" not in book.students
