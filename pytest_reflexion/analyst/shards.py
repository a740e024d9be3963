"""A part's evidence as a file, and the union of such files as one run.

A part may come from another machine, or from a stranger. It is plain JSON, its paths are relative
to the repository, and nothing in it becomes a command.
"""

import json
import posixpath
import uuid
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal

from pydantic import AfterValidator, TypeAdapter, ValidationError

from pytest_reflexion import SHARD_OPENING
from pytest_reflexion.analyst import outputs
from pytest_reflexion.change import tree
from pytest_reflexion.change.change import Change
from pytest_reflexion.collect import copies
from pytest_reflexion.errors import UserError, first_problem
from pytest_reflexion.evidence import Parts
from pytest_reflexion.flags import some
from pytest_reflexion.observation import LEFT_OUT, OUTCOMES, RAN, Lines, Observation
from pytest_reflexion.redact import redact
from pytest_reflexion.state import write_atomically

LARGEST_FILE = 256 * 2**20
_NO_TESTS = 5  # pytest's exit code, which a part with an empty share gets
_BY_PRODUCTS = (".xml", ".log", ".lcov")


def _inside(path: str) -> str:
    # Windows knows both separators, and drives.
    if (anywhere := PureWindowsPath(path)).anchor or ".." in anywhere.parts or "\0" in path:
        raise ValueError("it leads outside the repository")
    return path


_Relative = Annotated[str, AfterValidator(_inside)]


@dataclass
class Part:
    reflexion_shard: Literal[1]
    id: str
    project: _Relative
    tracked: str  # the hash of the tracked files
    untracked: dict[str, str]  # by content: other parts' reports may be among these
    outputs: list[str]
    changed_during_run: list[str]
    stale_copies: dict[str, str]
    modules: list[_Relative]
    import_path: list[_Relative]
    paths: list[_Relative]
    executed: dict[str, set[int]]
    warnings: list[tuple[str, int, str]]
    run: Observation  # without what stands above


_FORMAT = TypeAdapter(Part)


def write(file: Path, change: Change, run: Observation, start: Path) -> None:
    root, began, final = change.repository.root, change.after, tree.working(change.repository)

    def relative(*paths: Path) -> list[str]:
        inside = (path.resolve() for path in paths if path.resolve().is_relative_to(root))
        return [path.relative_to(root).as_posix() for path in inside]

    part = Part(
        reflexion_shard=1,
        id=uuid.uuid4().hex,
        project=change.project,
        tracked=began.hash(without=began.untracked),
        untracked={path: began.blobs[path] for path in began.untracked},
        outputs=outputs.written(change, final, run) + relative(file),
        changed_during_run=outputs.tampered(change, final, run) + outputs.appeared(change, final),
        stale_copies=copies.stale(change, run),
        modules=list(run.modules),
        import_path=relative(*map(Path, run.import_path)),
        paths=relative(*(start / path for path in run.paths if "::" not in path)),
        executed=copies.executed(change, run),
        warnings=[(*place, said) for place, said in run.warnings.items()],
        run=_portable(run),
    )
    text = json.dumps(_FORMAT.dump_python(part), default=sorted)
    assert text.startswith(SHARD_OPENING)
    write_atomically(file, text + "\n")


def read(file: Path) -> Part:
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise ValueError("it is larger than 256 MiB")
        part = _FORMAT.validate_python(json.loads(file.read_bytes()))
        if not all(set(test.cases.values()) <= set(OUTCOMES) for test in part.run.tests.values()):
            raise ValueError("a test has an unknown outcome")
        if not (0 <= part.run.seconds < 10**6 and 0 <= part.run.workers < 10**3):
            raise ValueError("its duration is not plausible")  # it sets the replay's time limit
    except OSError as error:
        raise UserError(f"cannot read the part {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        why = first_problem(error.errors()) if isinstance(error, ValidationError) else error
        advice = "Write it again with `pytest --reflexion-shard`, in this version."
        raise UserError(f"{file} is not a part ({why}). {advice}") from error
    return part


def unite(
    given: dict[Path, Part], change: Change, expected: int | None
) -> tuple[Observation, Parts]:
    root = change.repository.root
    run, parts = Observation(lines=Lines()), Parts(expected)
    run.reports = _by_products(given, change)
    outcomes: dict[tuple[str, str], list[str]] = {}
    collected: dict[str, list[set[str]]] = {}
    for file, part in {part.id: (file, part) for file, part in given.items()}.values():
        if difference := _difference(part, change, set(run.reports)):
            parts.foreign[file.name] = difference
            continue
        parts.merged += 1
        parts.stale_copies |= part.stale_copies
        for key, test in part.run.tests.items():
            collected.setdefault(key, []).append(set(test.cases))
            for case in test.cases_that(RAN):
                outcomes.setdefault((key, case), []).append(test.cases[case])
        _add(run, part, root)
    # A test that one platform skipped and another ran, ran.
    for (key, case), seen in outcomes.items():
        run.tests[key].cases[case] = max(seen, key=OUTCOMES.index)
        run.skips.pop(key + case, None)
        run.skips.pop(run.tests[key].path, None)
    _drop_aliases(run, collected)
    run.failures = list({(f.test, f.phase, f.signature): f for f in run.failures}.values())
    return run, parts


def _drop_aliases(run: Observation, collected: dict[str, list[set[str]]]) -> None:
    """An id with a time or a random value in it is another one in each part that left it out."""
    for key, by_part in collected.items():
        cases, steady = run.tests[key].cases, set.intersection(*by_part)
        surplus = len(cases) - max(map(len, by_part))
        for case in [c for c in run.tests[key].cases_that(LEFT_OUT) if c not in steady][:surplus]:
            del cases[case]


def _portable(run: Observation) -> Observation:
    """Without the paths of the machine that ran it."""
    lines = run.lines and replace(run.lines, executed={})
    bare = replace(run, modules={}, files=set(), import_path=[], paths=[], reports=[], junit=None)
    return replace(
        bare, lines=lines, warnings={}, interruption=run.interruption and redact(run.interruption)
    )


def _add(run: Observation, part: Part, root: Path) -> None:
    seen = _portable(part.run)
    seen.modules = {path: str(root / path) for path in part.modules}
    seen.warnings = {(path, line): said for path, line, said in part.warnings}
    if seen.lines:
        seen.lines.executed = {(p, str(root / p)): lines for p, lines in part.executed.items()}
    run.merge(seen)
    run.import_path = list(
        dict.fromkeys(run.import_path + [str(root / p) for p in part.import_path])
    )
    run.paths = list(dict.fromkeys(run.paths + [str(root / path) for path in part.paths]))
    run.status = run.status or (0 if seen.status == _NO_TESTS else seen.status)
    run.seconds += seen.seconds * max(seen.workers, 1)


def _by_products(given: dict[Path, Part], change: Change) -> list[str]:
    """The untracked files that the parts wrote, or that were downloaded along with them."""
    root, parts = change.repository.root, given.values()
    files = {
        f.resolve().relative_to(root).as_posix() for f in given if f.resolve().is_relative_to(root)
    }
    written = files.union(*(part.outputs for part in parts))
    homes = tuple(f"{posixpath.dirname(path)}/" for path in files)
    seen = {path for part in parts for path in part.untracked}
    written |= {
        path
        for path in change.after.untracked - seen
        if path.startswith(homes) or path.endswith(_BY_PRODUCTS)
    }
    tracked = change.after.blobs.keys() - change.after.untracked
    return sorted(path for path in written - tracked if not path.endswith(".py"))


def _difference(part: Part, change: Change, by_products: set[str]) -> str | None:
    here = change.after
    if part.changed_during_run:
        return f"{some(part.changed_during_run)} changed while it ran"
    if part.project != change.project:
        return f"it tests {part.project or '.'}/, not {change.project or '.'}/"
    if part.tracked != here.hash(without=here.untracked):
        return "its tracked files differ from these"
    ours = {path: here.blobs[path] for path in here.untracked}
    differing = {path for path, _ in part.untracked.items() ^ ours.items()} - by_products
    return f"it differs in {some(sorted(differing))}" if differing else None
