"""Reading marks as teachers type them."""

from gradebook.model import Score


def parse_mark(text, out_of):
    text = text.strip()
    if text.endswith("%"):
        return float(text[:-1]) * out_of / 100
    return float(text)


def load_sheet(book, assignment, lines):
    with book.batch():
        for line in lines:
            student, mark = line.split(",")
            book.record(student, Score(assignment, parse_mark(mark, assignment.out_of)))
