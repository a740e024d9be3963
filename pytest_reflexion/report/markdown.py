"""The bundle for a pull request or a job's summary."""

from collections.abc import Iterator

from pytest_reflexion.flags import count
from pytest_reflexion.markup import code, fenced, inline, table
from pytest_reflexion.report import view
from pytest_reflexion.report.view import Json, plain

_TITLES = {"blocks": "Blocking", "waived": "Waived", "warning": "Warnings"}


def render(bundle: Json, most: int | None = None) -> str:
    """`most` limits the flags and the hints, each."""
    blocks = [f"## reflexion: {view.headline(bundle)}", figures(bundle), *flags(bundle, most)]
    hints = view.hints(bundle["failures"])
    blocks += ["### Hints"] * bool(hints)
    blocks += [f"{inline(hint.title)}\n\n{fenced(hint.text)}" for hint in hints[:most]]
    blocks += _rest(hints, most, "more hint")
    blocks += map(inline, bundle["notes"])
    return plain("\n\n".join(blocks)) + "\n"


def figures(bundle: Json) -> str:
    rows = [[inline(name), inline(said)] for name, said in view.figures(bundle)]
    return table(["Evidence", "Result"], rows)


def flags(bundle: Json, most: int | None = None) -> Iterator[str]:
    for standing, title in _TITLES.items():
        chosen = [flag for flag in bundle["flags"] if view.standing(flag) == standing]
        if chosen:
            yield f"### {title} ({len(chosen)})"
        for flag in chosen[:most]:
            where = f" at {code(view.place(flag))}" if flag["path"] else ""
            yield f"**{inline(flag['rule'])}**{where} {code(flag['id'])}"
            yield fenced("\n".join([flag["message"], *view.remedy(flag)]))
        yield from _rest(chosen, most, "more flag")


def _rest(things: list[Json] | list[view.SharedHint], most: int | None, noun: str) -> list[str]:
    rest = len(things) - len(things[:most])
    return [f"... and {count(rest, noun)}: `reflexion report`"] if rest else []
