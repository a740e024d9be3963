"""Report cards."""

import json
from pathlib import Path

from gradebook.book import Gradebook
from gradebook.scale import letter


def card(book: Gradebook, student: str) -> dict:
    final = book.final(student)
    return {
        "course": book.course,
        "student": student,
        "final": final,
        "letter": letter(final),
        "work": [s.assignment.title for s in book.counted(student)],
    }


def save_cards(book: Gradebook, folder: Path) -> None:
    for student in book.students:
        text = json.dumps(card(book, student))
        (folder / f"{student}.json").write_text(text, encoding="utf-8")
