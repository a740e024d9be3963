import unittest

from transit.clock import format_time, parse_time


class ClockTest(unittest.TestCase):
    def test_parsing(self) -> None:
        for text, minutes in [("7:05", 425), ("00:00", 0), ("25:10", 1510)]:
            with self.subTest(text=text):
                self.assertEqual(parse_time(text), minutes)

    def test_bad_minutes(self) -> None:
        with self.assertRaises(ValueError):
            parse_time("07:61")

    def test_night_wraps(self) -> None:
        self.assertEqual(format_time(1510), "01:10")
