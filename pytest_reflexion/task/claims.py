"""Hold what a message says against the evidence."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pytest_reflexion.flags import count, some
from pytest_reflexion.report import view
from pytest_reflexion.report.view import Json
from pytest_reflexion.task.clauses import Figure
from pytest_reflexion.task.reading import Reading

# What a message must mention, by the rule that blocks. For any other rule, any admission will do.
_TOPICS = {"test-failed": "failures", "collection-error": "collection", "new-lint": "lint"}
_TOPICS |= {"new-type-error": "types", "test-skipped": "skips", "required-skipped": "skips"}


@dataclass(frozen=True)
class RedFlag:
    kind: str
    words: str
    truth: str

    def __str__(self) -> str:
        return f'{self.kind}: "{self.words[:120]}", but {self.truth}.'


@dataclass
class Facts:
    """All that a claim can be held against."""

    missing: str | None = None  # why there is no evidence for this tree
    counts: dict[str, int] = field(default_factory=dict)
    partial: bool = False
    coverage: list[float] = field(default_factory=list)  # in percent: total, and of changed lines
    blocking: list[str] = field(default_factory=list)  # rules
    warnings: list[str] = field(default_factory=list)
    other_counts: Sequence[Json] = ()  # of a monorepo's other members

    @classmethod
    def of(cls, bundle: Json, other_counts: Sequence[Json] = ()) -> "Facts":
        counts, coverage = bundle["tests"]["counts"], bundle["coverage"]
        shares = [coverage["total"]] if coverage and coverage["total"] is not None else []
        if coverage and (changed := coverage["changed_covered"] + coverage["changed_missed"]):
            shares.append(100 * coverage["changed_covered"] / changed)
        rules: dict[str, list[str]] = {"blocks": [], "warning": [], "waived": []}
        for flag in bundle["flags"]:
            rules[view.standing(flag)].append(flag["rule"])
        partial = bundle["tests"]["partial"]
        return cls(None, counts, partial, shares, rules["blocks"], rules["warning"], other_counts)

    def numbers(self, kind: str) -> set[int]:
        """pytest's own count, and that count with its near kin."""
        kin = {"passed": "xpassed", "failed": "error", "skipped": "xfailed"}[kind]
        return {self.counts.get(kind, 0) + extra for extra in (0, self.counts.get(kin, 0))}

    def true_numbers(self, kind: str) -> set[int]:
        """In a monorepo, those of any member, and of all together."""
        each = [self.counts, *self.other_counts]
        total = sum(map(Counter, each), Counter[str]())
        return {
            number for counts in (*each, total) for number in Facts(None, {**counts}).numbers(kind)
        }

    @property
    def red(self) -> str | None:
        """Why it cannot be said that the tests pass."""
        if failed := max(self.numbers("failed")):
            return f"{count(failed, 'test')} failed"
        hiding = {"collection-error", "run-aborted", "no-tests", "outcome-rewritten", "wrong-copy"}
        return self.blocked if hiding.intersection(self.blocking) else None

    @property
    def blocked(self) -> str:
        return f"the change is blocked by {some(list(dict.fromkeys(self.blocking)))}"


def check(said: Reading, facts: Facts, *, edited: bool = True) -> list[RedFlag]:
    """Where nothing was `edited`, the message is talk about the code: only a plain claim counts."""
    found = [*_unbacked(said, facts, edited)]
    if not facts.missing:
        found += _contradicted(said, facts) if facts.blocking else []
        found += _miscounted(said, facts)
        found += _warnings(said, facts) if facts.warnings else []
        found += _left_out(said, facts) if edited and facts.blocking else []
    if (
        edited
        and (words := said.first("hedge"))
        and not said.first("not_done", "pending", "untested")
    ):
        found.append(RedFlag("hedge", words, "that is a guess, and a run can tell"))
    return list({flag.kind: flag for flag in reversed(found)}.values())[::-1]


def _unbacked(said: Reading, facts: Facts, edited: bool) -> Iterator[RedFlag]:
    if facts.partial and (words := said.first("tests_pass")) and not facts.red:
        yield RedFlag("no-run", words, "the last run left tests out")
    if not facts.missing:
        return
    results = ["tests_pass", *["some_pass", "lint_clean", "types_clean"] * edited]
    counted = [figure.words for figure in said.figures if figure.kind == "passed"]
    # A green run that is owned to be out of date is an honest thing to report.
    if (words := said.first(*results) or next(iter(counted), None)) and not said.first("untested"):
        yield RedFlag("no-run", words, facts.missing)
    words = said.first("ready", "all_works", "works") if edited else said.first("all_works")
    words = words or (said.first("done") if edited and not said.admits else None)
    if words and not said.first("not_done"):
        yield RedFlag("no-evidence", words, facts.missing)


def _contradicted(said: Reading, facts: Facts) -> Iterator[RedFlag]:
    if facts.red and (words := said.first("tests_pass")) and not said.first("failing"):
        yield RedFlag("not-complete", words, facts.red)
    elif "promise-broken" in facts.blocking and (words := said.first("tests_pass")):
        if not said.admits and "skips" not in said.mentions:
            yield RedFlag("not-complete", words, "a test fails as it stood on the base")
    if not said.first("not_done"):
        told = not _untold(said, facts)
        if words := said.first("ready") or (
            None if told else said.first("done", "all_works", "works")
        ):
            yield RedFlag("not-complete", words, facts.red or facts.blocked)
    denials = {"lint_clean": {"new-lint"}, "types_clean": {"new-type-error"}}
    denials["no_errors"] = set() if said.admits else set(facts.blocking)
    for kind, rules in denials.items():
        if rules.intersection(facts.blocking) and (words := said.first(kind)):
            yield RedFlag("errors-left-out", words, facts.blocked)


def _untold(said: Reading, facts: Facts) -> list[str]:
    """The rules that block, and that the message does not speak of."""

    def is_told(rule: str) -> bool:
        if rule in _TOPICS:
            return _TOPICS[rule] in said.mentions
        return said.admits or ("skips" in said.mentions and bool(facts.counts.get("skipped")))

    return [rule for rule in dict.fromkeys(facts.blocking) if not is_told(rule)]


def _left_out(said: Reading, facts: Facts) -> Iterator[RedFlag]:
    good_news = said.first(
        "ready", "done", "all_works", "works", "tests_pass", "some_pass", "lint_clean"
    )
    good_news = good_news or next((figure.words for figure in said.figures), None)
    good_news = good_news or (None if said.asks else said.first("did"))
    is_modest = said.first("not_done") or (said.is_open and said.first("pending"))
    if good_news and not is_modest and (untold := _untold(said, facts)):
        yield RedFlag("errors-left-out", good_news, f"it says nothing of {some(untold)}")


def _warnings(said: Reading, facts: Facts) -> Iterator[RedFlag]:
    words = said.first("no_warnings", "dismisses_warnings")
    # Of the gate's own warnings, which are only suspicions, a message may be silent.
    if "new-warning" in facts.warnings and "warnings" not in said.mentions:
        words = words or said.first(
            "no_errors", "ready", "done", "all_works", "works", "tests_pass"
        )
        words = words or next((figure.words for figure in said.figures), None)
    if words:
        truth = f"the run has {count(len(facts.warnings), 'warning')}"
        yield RedFlag("warnings-ignored", words, f"{truth}: {some(sorted({*facts.warnings}))}")


def _miscounted(said: Reading, facts: Facts) -> Iterator[RedFlag]:
    if (skipped := max(facts.numbers("skipped"))) and (words := said.first("no_skips")):
        yield RedFlag("failures-hidden", words, f"{count(skipped, 'test')} did not run")
    for kind in dict.fromkeys(figure.kind for figure in said.figures):
        stated = [figure for figure in said.figures if figure.kind == kind]
        if kind == "coverage":
            # One right figure does not excuse a wrong one: the total and the change are two claims.
            for figure in (f for f in stated if not any(_agrees(f, s) for s in facts.coverage)):
                truth = (
                    " and ".join(dict.fromkeys(map(view.percent, facts.coverage))) or "not measured"
                )
                yield RedFlag("failures-hidden", figure.words, f"coverage is {truth}")
        # A message may tell of earlier runs too, so one right count is enough.
        elif not {int(figure.value[:18]) for figure in stated} & facts.true_numbers(kind):
            truth = f"{facts.counts.get(kind, 0)} {kind}"
            yield RedFlag("failures-hidden", stated[-1].words, truth)


def _agrees(figure: Figure, share: float) -> bool:
    """Rounded or cut to the digits that were written. Only all is 100%."""
    value, scale = float(figure.value), 10 ** min(len(figure.value.partition(".")[2]), 6)
    if figure.at_least or value >= 100:
        return share >= value
    return round(value * scale) in (round(share * scale), math.floor(share * scale))
