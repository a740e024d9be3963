import pytest

from transit import timetable


@pytest.fixture(scope="session")
def trips() -> list[timetable.Trip]:
    return list(timetable.load())


@pytest.fixture
def short_board(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TRANSIT_BOARD_ROWS", "1")
