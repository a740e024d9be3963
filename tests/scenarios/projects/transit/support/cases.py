import unittest

from transit.card import Card


class CardCase(unittest.TestCase):
    def setUp(self) -> None:
        self.card = Card(balance=2000)
