"""Drive the memory in this process, by telling it what a run saw."""

import json
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO

from pytest_reflexion import cli, observation
from pytest_reflexion.analyst.opening import find_change
from pytest_reflexion.change.git import Repository
from pytest_reflexion.evidence import Evidence, Promises
from pytest_reflexion.memory.companion import Companion
from pytest_reflexion.memory.keeper import Keeper
from pytest_reflexion.memory.store import Store, project_path
from pytest_reflexion.observation import Dependencies, Failure, Frame, Observation
from pytest_reflexion.settings import Settings

CORE, TESTS = "calc/core.py", "tests/test_core.py"
GOOD, BAD = "(page - 1) * size", "page * size"


def failure(name="offset", message="assert 30 == 20", kind="AssertionError", source=None, **facts):
    """A failure of `test_<name>`, which is taken to run the function `<name>`."""
    frame = Frame(TESTS, 9, f"test_{name}", source or f"assert {name}()")
    test = f"{TESTS}::test_{name}"
    return Failure(test, test, "call", [kind], message, [frame], frame, facts)


# As a real run reports them.
OFFSET = failure(source="assert offset(3, 10) == 20")
ADD = failure("add", "assert -1 == 5", source="assert add(2, 3) == 5")


@dataclass
class Told:
    hints: list
    notes: list
    undone: list

    @property
    def kinds(self):
        return [hint.kind for hint in self.hints]

    def hint(self, kind):
        (text,) = [hint.text for hint in self.hints if hint.kind == kind]
        return text


@dataclass
class Answer:
    status: int
    out: str
    err: str


class Bench:
    def __init__(self, project):
        self.project, self.root = project, project.root

    @property
    def path(self):
        return project_path(Repository(self.root))

    def store(self):
        return closing(Store(self.path))

    def run(self, *failures, folder=".", files=(), variables=()):
        """A whole run in which these fail, and the project's other tests pass."""
        change = find_change(Repository(self.root), None, "")
        memory = Companion(Keeper(change), change, (self.root / folder).resolve())
        memory.prepare()
        seen = Observation(failures=list(failures))
        for name in ("add", "offset"):
            test = observation.Test(TESTS, f"test_{name}", TESTS, 1)
            test.cases[""] = "failed" if any(f.test == test.key for f in failures) else "passed"
            seen.tests[test.key] = test
            if test.key in memory.keeper.watched:
                ran = {(TESTS, test.name), (CORE, name)}
                seen.dependencies[test.key] = Dependencies(ran, set(files), set(variables))
        evidence = Evidence(change, Settings(), seen, promises=Promises(inquired=True))
        advice = memory.review(evidence, [])
        hints = [hint for found in advice.hints.values() for hint in found]
        return Told(hints, advice.notes, memory.keeper.undone)

    def break_offset(self):
        self.project.edit(CORE, GOOD, BAD)
        return self.run(OFFSET)

    def learn(self):
        """Break `offset` and mend it. Return the fix's id."""
        self.break_offset()
        self.project.edit(CORE, BAD, GOOD)
        (note,) = self.run().notes
        return note.split()[-1]

    def cli(self, *args):
        out, err = StringIO(), StringIO()
        with chdir(self.root), redirect_stdout(out), redirect_stderr(err):
            status = cli.main([str(arg) for arg in args])
        return Answer(status, out.getvalue(), err.getvalue())

    def json(self, *args):
        answer = self.cli(*args, "--json")
        assert answer.status == 0, answer.err
        return json.loads(answer.out)

    def refusal(self, *args):
        answer = self.cli(*args)
        assert answer.status == 1, answer.out
        return answer.err

    def fixes(self):
        return sorted(
            {fix["id"] for entry in self.json("memory", "list") for fix in entry["fixes"]}
        )

    def take_in(self, *records):
        file = self.root.parent / "records.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        return self.json("memory", "import", file)

    def written(self):
        """Every file of ours, by path."""
        return {p: p.read_bytes() for p in self.root.glob(".reflexion*/**/*") if p.is_file()}
