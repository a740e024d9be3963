"""From evidence to flags. Pure: no disk, clock or network."""

from collections.abc import Iterator
from dataclasses import replace

from pytest_reflexion import waivers
from pytest_reflexion.errors import UserError
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import ID_LENGTH, Flag, fingerprint
from pytest_reflexion.rules import RULES
from pytest_reflexion.settings import Settings, nearest


def flags_of(evidence: Evidence) -> list[Flag]:
    flags = list({flag.fingerprint: flag for flag in _flags(evidence)}.values())
    _note_what_lifts_them(flags, evidence)
    return flags


def judge(flags: list[Flag], granted: list[waivers.Waiver]) -> list[Flag]:
    """Worst first. The verdict is complete when none of them blocks."""
    waivers.apply(flags, granted)
    return sorted(flags, key=lambda flag: (not flag.blocks, flag.severity == "warn"))


def check_rule_names(settings: Settings) -> None:
    for name in settings.warn:
        if name not in RULES:
            raise UserError(
                f"[tool.reflexion] warn names no rule {name!r}. "
                f"Did you mean {nearest(name, RULES)!r}?"
            )
        if not RULES[name].waivable:
            raise UserError(
                f"[tool.reflexion] warn cannot lower {name!r}: without it there is no evidence. "
                "Remove it from the list."
            )


def _flags(evidence: Evidence) -> Iterator[Flag]:
    settings = evidence.settings
    for rule in RULES.values():
        for sighting in rule.detect(evidence):
            if rule.waivable and settings.excludes(sighting.path):
                continue
            lowered = rule.waivable and rule.id in settings.warn
            mark = fingerprint(rule.id, sighting.path, sighting.about)
            yield Flag(
                id=mark[:ID_LENGTH],
                fingerprint=mark,
                rule=rule.id,
                severity="warn" if lowered else sighting.severity or rule.severity,
                path=sighting.path,
                line=sighting.line,
                message=sighting.message,
                next_step=sighting.next_step or rule.next_step,
                waivable=rule.waivable,
            )


def _note_what_lifts_them(flags: list[Flag], evidence: Evidence) -> None:
    """So that waiving a looser setting takes effect at once, with no rerun."""
    own = [edit for edit in evidence.setting_changes if edit.tool == "reflexion"]
    for edit in own if evidence.proposed_settings else ():
        assert evidence.proposed_settings
        relaxed = evidence.settings.with_value_of(evidence.proposed_settings, edit.key)
        remaining = {f.fingerprint for f in _flags(replace(evidence, settings=relaxed)) if f.blocks}
        for flag in flags:
            if flag.blocks and flag.fingerprint not in remaining:
                flag.lifted_by.append(edit.fingerprint)
