import pytest

from gradebook import report


@pytest.mark.snapshot
@pytest.mark.parametrize("student", ["alice", "bob"])
def should_match_the_stored_card(book, stored, student):
    assert report.card(book, student) == stored(student)


def should_save_a_file_for_each_student(book, tmp_path):
    report.save_cards(book, tmp_path)
    assert sorted(p.name for p in tmp_path.iterdir()) == ["alice.json", "bob.json"]
