from transit.timetable import Trip, departures


def test_leaving_this_minute_is_listed(trips: list[Trip]) -> None:
    assert [t.line for t in departures(trips, "HBR", 440)] == ["T2", "T3"]


def test_nothing_leaves_a_terminus(trips: list[Trip]) -> None:
    assert departures(trips, "AIR", 0) == []


def test_night_tram(trips: list[Trip]) -> None:
    assert departures(trips, "MKT", 1400)[0].calls["AIR"] == 1510
