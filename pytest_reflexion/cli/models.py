"""What `fix` and `reflect` share: the client from the options, and the cost report."""

import argparse
import math
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from pytest_reflexion.cli.context import say
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.repair.endpoint import Endpoint
from pytest_reflexion.repair.spending import Account, Price
from pytest_reflexion.report.statistics import aligned

if TYPE_CHECKING:
    from pytest_reflexion.repair.client import Client


def account_for(options: argparse.Namespace, *models: str | None) -> Account:
    prices = dict(map(_price, options.price))
    for model in filter(None, models):
        if options.max_cost is not None and model not in prices:
            raise UserError(f"--max-cost needs the price of {model}: --price {model}=IN,OUT")
    return Account(prices, options.max_tokens, options.max_cost)


def client_for(options: argparse.Namespace, endpoint: Endpoint, account: Account) -> "Client":
    from pytest_reflexion.repair.client import Client, Manner  # known fixes need no `openai`

    manner = Manner(options.timeout, options.rpm, options.reply_tokens, options.temperature)
    return Client(endpoint, account, manner)


def costs(account: Account) -> str:
    forms = {"model": "{}", "requests": "{}", "prompt_tokens": "{:,}", "completion_tokens": "{:,}"}
    forms |= {"seconds": "{:.1f} s", "cost": "{:.4g}"}
    rows = [
        ["unknown" if row[key] is None else form.format(row[key]) for key, form in forms.items()]
        for row in account.report()
    ]
    heading = ["model", "requests", "tokens in", "tokens out", "latency", "cost"]
    return "\n".join(aligned([heading, *rows])) if rows else "No request was made."


def tell(text: str) -> None:
    """On stderr, since stdout is for the result."""
    with redirect_stdout(sys.stderr):
        say(redact(text))


def _price(text: str) -> tuple[str, Price]:
    model, _, figures = text.rpartition("=")
    try:
        prompt, completion, *cached = numbers = [float(figure) for figure in figures.split(",")]
        if model and len(cached) <= 1 and all(0 <= number < math.inf for number in numbers):
            return model, Price(prompt, completion, next(iter(cached), prompt))
    except ValueError:
        pass
    raise UserError(f"--price {text!r} is not MODEL=IN,OUT, with the prices of a million tokens.")
