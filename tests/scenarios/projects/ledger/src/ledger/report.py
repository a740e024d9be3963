"""Plain-text reports."""

from ledger.amounts import format_amount
from ledger.book import Book


def _row(label: str, debit: str, credit: str) -> str:
    return f"{label:<16}{debit:>12}{credit:>12}".rstrip()


def trial_balance(book: Book) -> str:
    """Every account that has a balance, and the totals of both sides."""
    rows = [_row("Account", "Debit", "Credit")]
    debits = credits = 0
    for account in book.chart:
        net = book.balance(account.code) * account.sign
        label = f"{account.code} {account.title}"
        if net > 0:
            debits += net
            rows.append(_row(label, format_amount(net), ""))
        elif net < 0:
            credits -= net
            rows.append(_row(label, "", format_amount(-net)))
    rows.append(_row("Total", format_amount(debits), format_amount(credits)))
    return "\n".join(rows) + "\n"
