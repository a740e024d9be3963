from ledger.report import trial_balance
from tests.support.builders import rent, sale
from tests.support.tables import DATA


def test_trial_balance(book):
    book.post(sale(250000))
    book.post(rent())
    golden = DATA / "trial_balance.golden"
    assert trial_balance(book) == golden.read_text("utf-8")
