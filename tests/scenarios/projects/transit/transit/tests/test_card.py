from support.cases import CardCase
from transit.card import Card, LowBalance


class TapTest(CardCase):
    def test_transfer_is_free(self) -> None:
        self.card.tap("HBR", "UNI", 600)
        self.assertEqual(self.card.tap("UNI", "AIR", 645), 0)

    def test_daily_cap(self) -> None:
        for at in (600, 700, 800):
            self.card.tap("HBR", "AIR", at)
        self.assertEqual(self.card.balance, 1300)


class BalanceTest(CardCase):
    def test_top_up(self) -> None:
        self.card.top_up(500)
        self.assertEqual(self.card.balance, 2500)

    def test_too_little_money(self) -> None:
        with self.assertRaises(LowBalance):
            Card(balance=100).tap("HBR", "MKT", 600)
