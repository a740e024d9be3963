import pytest

from gradebook.model import Score


def should_list_students(book):
    assert book.students == ["alice", "bob"]


def should_average_by_default(book):
    assert book.final("alice") == 91.5


def should_refuse_negative_points(book, quiz):
    with pytest.raises(ValueError, match="negative"):
        book.record("alice", Score(quiz, -1))


def should_tell_listeners(book, quiz):
    heard = []
    book.subscribe(lambda student, score: heard.append(student))
    book.record("carol", Score(quiz, 12))
    assert heard == ["carol"]


def should_undo_a_failed_batch(book, quiz):
    with pytest.raises(RuntimeError), book.batch():
        book.record("alice", Score(quiz, 2))
        raise RuntimeError("interrupted")
    assert len(book.counted("alice")) == 2
