from datetime import date

from ledger.journal import transfer


def sale(cents=5000, day=date(2024, 1, 31), memo="Sale"):
    return transfer(day, memo, debit="1000", credit="4000", cents=cents)


def rent(cents=80000, day=date(2024, 1, 2)):
    return transfer(day, "Rent", debit="5000", credit="1000", cents=cents)
