from support.files import assert_matches
from transit import board


def test_morning_board() -> None:
    assert_matches(board.render("HBR", 420), "harbour.txt")


def test_row_limit(short_board: None) -> None:
    assert board.render("HBR", 420).count("\n") == 2
