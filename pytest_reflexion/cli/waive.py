"""`reflexion waive`: accept flags as intended, and look after the waivers."""

import argparse
from pathlib import Path

from pytest_reflexion import history, waivers
from pytest_reflexion.change import tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.cli.context import say
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import Flag, count
from pytest_reflexion.state import find_root
from pytest_reflexion.verdict import LastRun, NoVerdict


def main(options: argparse.Namespace) -> int:
    if options.prune:
        return _prune()
    if options.list or not (options.ids or options.all or options.reason):
        return _list()
    if not any(map(str.isalnum, options.reason or "")):
        raise UserError('a waiver needs a reason. Add --reason "why this is right".')
    last = LastRun.load()
    flags = _chosen(last, options)
    if flags:
        path = waivers.write(last.state.root, flags, options.reason.strip(), last.base)
        name = path.relative_to(last.state.root).as_posix()
        say(f"Waived {count(len(flags), 'flag')}. Commit {name} with the change.")
    last.apply_waivers()
    last.save()
    if flags:
        task = last.content["task"] and last.content["task"]["id"]
        history.add(last.state, history.Waived(task=task, flags=len(flags), complete=last.complete))
    if last.complete:
        last.remember()
        say("Nothing in the last run blocks now.")
    else:
        left = [f"{flag.rule} [{flag.id}]" for flag in last.flags if flag.blocks]
        say(f"Still blocked by {', '.join(left[:10])}{', ...' * (len(left) > 10)}")
        if any(flag.rule == "settings-loosened" for flag in flags):
            say("The new settings apply from the next run, so run again.")
    return 0


def _chosen(last: LastRun, options: argparse.Namespace) -> list[Flag]:
    if options.all:
        if flags := [flag for flag in last.flags if flag.blocks and flag.waivable]:
            return flags
        raise UserError("no flag of the last run both blocks and can be waived.")
    if not options.ids:
        raise UserError("name the flags to waive by their ids, or give --all.")
    chosen = []
    for wanted in dict.fromkeys(name.strip("[]") for name in options.ids):
        flag = next((flag for flag in last.flags if wanted in (flag.id, flag.fingerprint)), None)
        if flag is None:
            raise UserError(f"the last run has no flag {wanted!r}. `reflexion verify` lists them.")
        if not flag.waivable:
            raise UserError(f"{flag.rule} [{flag.id}] cannot be waived. Next: {flag.next_step}")
        if flag.blocks:
            chosen.append(flag)
        else:
            say(f"{flag.rule} [{flag.id}] does not block, so it needs no waiver.")
    return chosen


def _list() -> int:
    root = find_root(Path.cwd())
    try:
        needed = _needed(LastRun.load(), tree.working(Repository(root)))
    except NoVerdict:
        needed = None
    granted = waivers.load(root)
    for waiver in granted:
        state = "" if needed is None else "  in use" if waiver.path in needed else "  spent"
        say(f"{waiver.path.name}{state}\n  Reason: {waiver.reason}")
        for description in waiver.descriptions:
            say(f"  {description}")
    if not granted:
        say("There are no waivers.")
    return 0


def _prune() -> int:
    """A waiver is spent when a whole run of this very tree raises none of its flags."""
    last = LastRun.load()
    now = tree.working(Repository(last.state.root))
    last.require_fresh(last.content["base"]["given"], now)
    if any(flag.blocks and not flag.waivable for flag in last.flags):
        raise UserError(
            "the last run was not a whole, green one, so it may lack flags. Mend that first."
        )
    needed = _needed(last, now)
    spent = [w for w in waivers.load(last.state.root) if w.path not in needed]
    for waiver in spent:
        waiver.path.unlink()
    say(f"Deleted {count(len(spent), 'spent waiver')}.")
    return 0


def _needed(last: LastRun, now: tree.Tree) -> set[Path]:
    if last.members_pending(now):
        raise NoVerdict("another member may need a waiver. Run `reflexion verify --run` first.")
    flags = [*last.flags, *last.flags_of_other_members(now)]
    return {waiver.path for waiver in waivers.for_flags(flags, last.state.root, last.base)}
