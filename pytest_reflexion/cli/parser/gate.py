"""The commands about a verdict."""

from pytest_reflexion.cli.parser.shared import Commands, add, base_option


def declare(commands: Commands) -> None:
    verify = add(
        commands, "verify", "verify:main", "exit 0 only if this very tree was judged complete"
    )
    verify.add_argument(
        "--run", action="store_true", help="run pytest first if the evidence is missing or stale"
    )
    verify.add_argument(
        "--no-new-waivers", action="store_true", help="also fail if the change adds a waiver"
    )
    baseline = add(
        commands,
        "baseline",
        "baseline:main",
        "measure the base's coverage, so that runs can show the change from it",
    )
    base_option(verify, baseline)

    waive = add(commands, "waive", "waive:main", "accept flags as intended; list or prune waivers")
    waive.add_argument("ids", nargs="*", metavar="ID", help="flags of the last run")
    waive.add_argument("--reason", metavar="TEXT", help="why this is right; reviewers will read it")
    mode = waive.add_mutually_exclusive_group()
    mode.add_argument("--all", action="store_true", help="every flag that blocks and can be waived")
    mode.add_argument("--list", action="store_true", help="show the waivers, and which are spent")
    mode.add_argument("--prune", action="store_true", help="delete the waivers that are spent")

    explain = add(commands, "explain", "explain:main", "print a rule's page, or list the rules")
    explain.add_argument("rule", nargs="?", metavar="RULE", help="a rule's name, or a flag's id")
