"""The four questions of `reflexion done`, answered from the evidence."""

from collections.abc import Iterator
from dataclasses import dataclass

from pytest_reflexion.assignment import Item, Task
from pytest_reflexion.flags import some
from pytest_reflexion.markup import fenced, inline
from pytest_reflexion.report import compact, markdown, view
from pytest_reflexion.report.view import Json
from pytest_reflexion.task.claims import Facts
from pytest_reflexion.task.confidence import APPLICABLE
from pytest_reflexion.task.status import Status

_MOST_FLAGS = 20


@dataclass(frozen=True)
class Point:
    what: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Answer:
    question: str
    points: list[Point]

    @property
    def holds(self) -> bool:
        return all(point.holds for point in self.points)


class SelfCheck:
    def __init__(self, task: Task, status: Status, min_coverage: float) -> None:
        self._task, self._status = task, status
        self._min_coverage = min_coverage
        self._bundle: Json | None = status.last.content if status.last else None
        self._proofs: Json = (self._bundle and self._bundle["task"]["proofs"]) or {}
        self.answers = [
            Answer("Do all tests pass?", [self._tests()]),
            Answer("Is each requirement met?", list(self._requirements())),
            Answer("Are the assumptions verified?", list(self._assumptions())),
            Answer("Where is the evidence?", list(self._evidence())),
        ]
        self.complete = all(answer.holds for answer in self.answers)

    def report(self) -> str:
        task = self._task
        scores = " at first, then ".join(map(str, dict.fromkeys([task.scores[0], task.scores[-1]])))
        blocks = [
            f"## {'COMPLETE' if self.complete else 'INCOMPLETE'}: {inline(task.text)}",
            f"A {task.complexity} {task.type} task, with a confidence of {scores}.",
        ]
        for answer in self.answers:
            word = "None was stated" if not answer.points else "Yes" if answer.holds else "No"
            if answer is self.answers[-1]:
                word = "Here" if answer.holds else "Some is missing"
            blocks.append(f"### {answer.question} {word}.")
            blocks += ["\n".join(map(_line, answer.points))] * bool(answer.points)
        if self._bundle:
            bundle, flags = self._bundle, self._bundle["flags"]
            blocks.append(markdown.figures(bundle))
            if bundle["verdict"] != "complete":  # an agent reads this next, so the budget holds
                blocks += ["### Blocking", fenced(compact.render(bundle, task.budget))]
            others = [flag for flag in flags if view.standing(flag) != "blocks"]
            blocks += markdown.flags({"flags": others}, _MOST_FLAGS)
        if task.concessions:
            blocks += [
                "### Changes to the task",
                "\n".join(f"- {inline(c)}" for c in task.concessions),
            ]
        return "\n\n".join(blocks)

    def _tests(self) -> Point:
        if not self._bundle:
            return Point("The whole suite", False, self._status.missing)
        facts = Facts.of(self._bundle)
        return Point(
            "The whole suite", not (facts.red or facts.partial), view.outcomes(self._bundle)
        )

    def _requirements(self) -> Iterator[Point]:
        for item in self._task.requirements:
            yield self._proved(
                f"{item.id} {item.text}", self._proofs.get("requirements", {}).get(item.id), item
            )
        if self._task.complexity == "complex" and not self._task.requirements:
            yield Point("A complex task lists them", False, "reflexion amend --require TEXT")

    def _assumptions(self) -> Iterator[Point]:
        for item in self._task.assumptions:
            said = item.answer or self._waiver(item)
            yield Point(f"{item.id} {item.text}", bool(said), said or "not checked")
        for item in self._task.questions:
            yield Point(f"{item.id} {item.text}", bool(item.answer), item.answer or "still open")

    def _evidence(self) -> Iterator[Point]:
        task, bundle = self._task, self._bundle
        if not bundle:
            yield Point("The gate's verdict", False, self._status.missing)
            return
        verdict = f"{view.headline(bundle).lower()}, on the tree {bundle['tree']['hash'][:12]}"
        yield Point("The gate's verdict", bundle["verdict"] == "complete", verdict)
        edited = bundle["task"]["edited"]
        paths = some([file["path"] for file in bundle["change"]], 8)
        yield Point(
            "Something was edited", edited, paths if edited else "nothing, since the task began"
        )
        if task.complexity != "simple":
            yield from self._medium()
        if task.complexity == "complex":
            yield from self._complex(bundle)

    def _medium(self) -> Iterator[Point]:
        task = self._task
        if "root-cause" in APPLICABLE[task.type]:
            noted = [a["root-cause"] for a in task.answers.values() if "root-cause" in a]
            yield Point(
                "The root cause is noted",
                bool(noted),
                "; ".join(dict.fromkeys(noted)) or "reflexion amend --root-cause TEXT",
            )
        if task.type not in ("docs", "typo"):
            tests = self._proofs.get("new_tests", [])
            yield Point(
                "Tests were added", bool(tests), some(tests) or "no new or edited test passes"
            )
        if task.needs_reproduction:
            yield self._proved("A new test shows the bug", self._proofs.get("reproduction"))

    def _complex(self, bundle: Json) -> Iterator[Point]:
        """Unlike the gate, this allows no few lines below the threshold."""
        coverage = bundle["coverage"]
        measured = bool(coverage and not coverage["problem"])
        covered, missed = (
            coverage[f"changed_{k}"] if measured else 0 for k in ("covered", "missed")
        )
        enough = measured and 100 * covered >= self._min_coverage * (covered + missed)
        said = f"{covered} of {covered + missed} changed lines ran; {self._min_coverage:g}% must"
        yield Point("The change is covered", enough, said if measured else "it was not measured")
        if self._task.type not in ("docs", "typo"):
            yield self._proved("An integration test runs it", self._proofs.get("integration"))
        docs = self._proofs.get("docs", [])
        yield Point("Docs were updated", bool(docs), some(docs) or "no page of docs changed")

    def _proved(self, what: str, proof: Json | None, item: Item | None = None) -> Point:
        if item and (reason := self._waiver(item)):
            return Point(what, True, reason)
        return Point(
            what,
            bool(proof and proof["holds"]),
            proof["detail"] if proof else "there was no whole run to tell",
        )

    def _waiver(self, item: Item) -> str | None:
        for flag in self._bundle["flags"] if self._bundle else ():
            if flag["waived"] and flag["message"].startswith(f"{item.id} ("):
                return f"waived: {flag['reason']}"
        return None


def _line(point: Point) -> str:
    return f"- [{'x' if point.holds else ' '}] {inline(point.what)}: {inline(point.evidence)}"
