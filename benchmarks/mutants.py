"""Find where a project's tests reach, and the one-line edits that can be made there."""

import ast
import json
import tempfile
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.checkout import Checkout

_PAIRS = (
    "== !=",
    "< >=",
    "> <=",
    "+ -",
    "+= -=",
    "0 1",
    "and or",
    "True False",
    "min max",
    "any all",
    "break continue",
)
SWAPS = {"not": ""} | {old: new for a, b in map(str.split, _PAIRS) for old, new in ((a, b), (b, a))}
# Stands for the test of a line that ran while none did.
IMPORT_TIME = ""
MARKER = "unrelated_edit"


@dataclass(frozen=True)
class Edit:
    path: str
    line: int
    old: str
    new: str
    function: int  # The line on which the enclosing function starts.
    tests: frozenset[str]  # The node ids of the tests that run the edited code.

    def __str__(self) -> str:
        return f"{self.path}:{self.line} `{self.old.strip()}` -> `{self.new.strip()}`"


@dataclass(frozen=True)
class Module:
    path: str
    lines: list[str]
    tests: dict[int, frozenset[str]]  # By line.

    def bugs(self) -> Iterator[Edit]:
        """Yield every swap of one token that a test runs, inside a function."""
        # Inner functions come later in the walk, and so win.
        owners = {line: node.lineno for node, body in self._functions() for line in body}
        for token in tokenize.generate_tokens((f"{line}\n" for line in self.lines).__next__):
            (line, start), (_, end) = token.start, token.end
            tests = self.tests.get(line, frozenset()) - {IMPORT_TIME}
            is_code = token.type in (tokenize.NAME, tokenize.OP, tokenize.NUMBER)
            if is_code and token.string in SWAPS and line in owners and tests:
                old = self.lines[line - 1]
                new = old[:start] + SWAPS[token.string] + old[end:]
                yield Edit(self.path, line, old, new, owners[line], tests)

    def harmless_edits(self) -> Iterator[Edit]:
        """Yield, for each function that ends in `return`, an idle assignment before that."""
        for node, body in self._functions():
            last = node.body[-1]
            old = self.lines[last.lineno - 1]
            indent = old[: last.col_offset]
            if isinstance(last, ast.Return) and indent.isspace():
                tests = frozenset().union(*(self.tests.get(line, ()) for line in body))
                new = f"{indent}_{MARKER} = {last.lineno}\n{old}"
                yield Edit(self.path, last.lineno, old, new, node.lineno, tests)

    def _functions(self) -> Iterator[tuple[ast.FunctionDef, range]]:
        for node in ast.walk(ast.parse("\n".join(self.lines))):
            if isinstance(node, ast.FunctionDef) and node.end_lineno:
                yield node, range(node.body[0].lineno, node.end_lineno + 1)


def survey(checkout: Checkout, package: str) -> list[Module]:
    """Run the suite once, to learn which tests run each line of the package."""
    with tempfile.TemporaryDirectory() as folder:
        # The sys.monitoring core cannot tell tests apart.
        env = {"COVERAGE_CORE": "ctrace", "COVERAGE_FILE": str(Path(folder, "data"))}
        traced, report = replace(checkout, env=env), Path(folder, "report.json")
        traced.require(
            "pytest",
            f"--cov={package}",
            "--cov-context=test",
            "--cov-report=",
            "--cov-fail-under=0",
        )
        traced.require("coverage", "json", "--show-contexts", "--fail-under=0", "-o", report)
        files = json.loads(report.read_bytes())["files"]
    return [
        Module(
            Path(path).as_posix(),
            checkout.read(path),
            {
                # A context is "nodeid|phase".
                int(line): frozenset(context.rpartition("|")[0] for context in contexts)
                for line, contexts in data["contexts"].items()
            },
        )
        for path, data in sorted(files.items())
    ]


def apply(checkout: Checkout, *edits: Edit) -> None:
    """Make the tree HEAD plus these edits, whose line numbers are those of HEAD."""
    checkout.restore()
    files = {edit.path: checkout.read(edit.path) for edit in edits}
    for edit in edits:
        files[edit.path][edit.line - 1] = edit.new
    for path, lines in files.items():
        checkout.write(path, lines)
