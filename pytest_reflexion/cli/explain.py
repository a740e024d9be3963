"""`reflexion explain`: a rule's page."""

import argparse
from contextlib import suppress

from pytest_reflexion.cli.context import say, show, terminal
from pytest_reflexion.errors import UserError
from pytest_reflexion.rules import GROUPS, RULES
from pytest_reflexion.rules.rule import Rule
from pytest_reflexion.settings import nearest
from pytest_reflexion.verdict import LastRun


def main(options: argparse.Namespace) -> int:
    if not options.rule:
        for group, rules in GROUPS.items():
            say(f"{group}")
            for rule in rules:
                say(f"  {rule.id:<20} {rule.severity:<6} {rule.page.splitlines()[0]}")
        return 0
    flags = []
    with suppress(UserError):  # the page is worth reading without a run, too
        flags = [f for f in LastRun.load().content["flags"] if options.rule in (f["rule"], f["id"])]
    name = flags[0]["rule"] if flags else options.rule
    if name not in RULES:
        raise UserError(f"there is no rule {name!r}. Did you mean {nearest(name, RULES)!r}?")
    say(f"{name}: {_effect(RULES[name])}\n\n{RULES[name].page.strip()}")
    if flags:
        say("\nIn the last run:")
        show("".join("\n" + "\n".join(block) + "\n" for block in terminal().flags(flags)))
    return 0


def _effect(rule: Rule) -> str:
    if rule.severity == "warn":
        return "only warns"
    return "blocks, unless it is waived" if rule.waivable else "blocks, and cannot be waived"
