"""The status for an agent: within a budget of tokens, by cause, and the worst first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pytest_reflexion import assignment, history
from pytest_reflexion.assignment import Task
from pytest_reflexion.flags import count
from pytest_reflexion.report import tokens, view
from pytest_reflexion.report.view import Json, plain
from pytest_reflexion.settings import BUDGETS, SMALLEST_BUDGET
from pytest_reflexion.state import State

_OF_FAILURES = ("collection-error", "test-failed")
_LONGEST_LINE = 90  # tokens
_SHORTEST_LINE = 30  # less would name nothing
_CHARACTERS_FOR_A_TOKEN = 3
_UNLIMITED = 20_000
_HINTED_FIRST = 2  # causes whose hints outrank the naming of the others


@dataclass
class _Cause:
    line: str
    details: list[list[str]] = field(default_factory=list)  # each in its forms, the fullest first
    shown: list[str] = field(default_factory=list)


def status(bundle: Json) -> str:
    """The verdict and the count of flags, in one line."""
    standings = [view.standing(flag) for flag in bundle["flags"]]
    counts = [count(standings.count("blocks"), "flag")] * ("blocks" in standings)
    counts += [count(standings.count("warning"), "warning")] * ("warning" in standings)
    return f"reflexion: {', '.join([view.headline(bundle), *counts])}; {view.outcomes(bundle)}"


def hand_over(
    bundle: Json, state: State, opening: Sequence[str] = (), closing: str = "", hidden: int = 0
) -> str:
    """Render within the open task's budget, and note the size for `reflexion stats`."""
    task = assignment.current(state)
    # In place of many tracebacks, it is under a tenth of their size, too.
    tenth = max(hidden // _CHARACTERS_FOR_A_TOKEN // 10, SMALLEST_BUDGET) if hidden else _UNLIMITED
    text = render(bundle, min(budget_of(task), tenth), opening, closing)
    if task:
        uncut = render(bundle, _UNLIMITED, opening, closing)
        used, wanted = tokens.estimate(text), tokens.estimate(uncut)
        history.add(state, history.Handed(task=task.id, tokens=used, uncut=wanted))
    return text


def budget_of(task: Task | None) -> int:
    return task.budget if task else BUDGETS["medium"]


def render(bundle: Json, budget: int, opening: Sequence[str] = (), closing: str = "") -> str:
    """The status and `closing` are never cut. `opening` comes before any cause."""
    first, causes = status(bundle), list(_causes(bundle))
    room = budget - _cost(first, closing, _rest(len(causes)))

    def take(*forms: str) -> list[str]:
        nonlocal room
        fitting = next((form for form in map(plain, forms) if _cost(form) <= room), "")
        room -= _cost(fitting)
        return [fitting] if fitting else []

    lines = [first]
    for line in opening:
        lines += take(tokens.clip(plain(line), min(room // 2, _LONGEST_LINE))) if room > 40 else []
    named: list[_Cause] = []
    for cause in causes:
        longest = _LONGEST_LINE if named else min(room - 1, _LONGEST_LINE)
        if longest < _SHORTEST_LINE:
            break
        cause.shown = take(
            *(tokens.clip(plain(cause.line), n) for n in (longest, _LONGEST_LINE // 2))
        )
        if not cause.shown:
            break
        named.append(cause)
        if len(named) <= _HINTED_FIRST and cause.details:
            cause.shown += take(*cause.details.pop(0))
    for cause in named:
        cause.shown += [line for forms in cause.details for line in take(*forms)]
    lines += [line for cause in named for line in cause.shown]
    lines += [_rest(len(causes) - len(named)) if causes else "", closing]
    return "\n".join(filter(None, lines))


def _causes(bundle: Json) -> Iterator[_Cause]:
    groups: dict[object, list[Json]] = {}
    for failure in bundle["failures"]:
        groups.setdefault((failure["origin"], failure["id"]), []).append(failure)
    for group in sorted(
        groups.values(), key=lambda group: ("::" in group[0]["nodeid"], -len(group))
    ):
        first, more = group[0], f" +{len(group) - 1}" * (len(group) > 1)
        name = tokens.clip(view.test_name(first).rpartition("::")[2], 24)
        line = f"{first['origin'] or view.place(first)} {name}{more}: {first['message']}"
        yield _Cause(line, [_forms(f"{hint.kind}: {hint.text}") for hint in view.hints(group)])
    advised = set()
    for flag in bundle["flags"]:
        if flag["rule"] not in _OF_FAILURES:
            standing = view.standing(flag)
            label = flag["rule"] if standing == "blocks" else f"{standing} {flag['rule']}"
            message = " ".join(flag["message"].split())
            line = f"{view.place(flag)} {label} [{flag['id']}]: {message}".lstrip()
            yield _Cause(line, [_forms(s) for s in view.remedy(flag)[:1] if s not in advised])
            advised.update(view.remedy(flag)[:1])


def _forms(text: str) -> list[str]:
    lines = [f"  {line.strip()}" for line in text.split("\n")]
    return ["\n".join(lines), "\n".join(lines[:2]), lines[0]]


def _rest(left_out: int) -> str:
    rest = f"{count(left_out, 'more cause')} left out. " if left_out else ""
    return f"{rest}In full: reflexion report"


def _cost(*lines: str) -> int:
    return sum(tokens.estimate(line) + 1 for line in lines if line)
