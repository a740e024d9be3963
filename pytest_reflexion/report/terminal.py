"""The summary at the end of a run."""

from collections.abc import Iterator

from pytest_reflexion.flags import count
from pytest_reflexion.report import view
from pytest_reflexion.report.view import Json, plain

MOST_FLAGS = 20
MOST_HINTS = 8
_CODES = {"bold": 1, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


class Terminal:
    def __init__(self, width: int, colour: bool) -> None:
        self._width, self._colour = max(width, 40), colour

    def summary(self, bundle: Json) -> str:
        colour = "green" if bundle["verdict"] == "complete" else "red"
        figures = (plain(f"{name:<10} {said}") for name, said in view.figures(bundle))
        blocks = [[self.rule(f"reflexion: {view.headline(bundle)}", colour), *figures]]
        blocks += [*self.flags(bundle["flags"]), *self._hints(bundle["failures"])]
        blocks += [[plain(note) for note in bundle["notes"]]]
        return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"

    def memory_only(self, bundle: Json) -> str:
        """For a partial report-only run, which has hints but no verdict."""
        blocks = [*self._hints(bundle["failures"]), [plain(note) for note in bundle["notes"]]]
        body = "\n\n".join("\n".join(block) for block in blocks if block)
        return f"{self.rule('reflexion: hints', 'cyan')}\n{body}\n" if body else ""

    def flags(self, flags: list[Json]) -> Iterator[list[str]]:
        for flag in flags[:MOST_FLAGS]:
            yield list(self._flag(flag))
        if rest := flags[MOST_FLAGS:]:
            yield [f"... and {count(len(rest), 'more flag')}: reflexion report"]

    def rule(self, title: str, colour: str) -> str:
        return self._paint(f" {title} ".center(self._width, "="), colour, "bold")

    def _flag(self, flag: Json) -> Iterator[str]:
        standing, place = view.standing(flag), plain(view.place(flag)).replace("\n", r"\n")
        if standing == "blocks":
            name = self._paint(flag["rule"], "red")
        else:
            name = self._paint(f"{standing} {flag['rule']}", "yellow")
        yield (self._paint(place, "bold") + "  " if place else "") + f"{name} [{flag['id']}]"
        # Never wrapped: a command in it must stay whole, to be copied or searched for.
        for line in plain("\n".join([flag["message"], *view.remedy(flag)])).split("\n"):
            yield f"  {line}"

    def _hints(self, failures: list[Json]) -> Iterator[list[str]]:
        hints = view.hints(failures)
        for hint in hints[:MOST_HINTS]:
            title = self._paint(plain(hint.title), "cyan", "bold")
            yield [title, *map(self._hint_line, plain(hint.text).split("\n"))]
        if rest := hints[MOST_HINTS:]:
            yield [f"... and {count(len(rest), 'more hint')}: reflexion report"]

    def _hint_line(self, line: str) -> str:
        colour = {"- ": "red", "+ ": "green"}.get(line.lstrip()[:2])
        return "  " + (self._paint(line, colour) if colour else line)

    def _paint(self, text: str, *styles: str) -> str:
        codes = ";".join(str(_CODES[style]) for style in styles)
        return f"\x1b[{codes}m{text}\x1b[0m" if self._colour else text
