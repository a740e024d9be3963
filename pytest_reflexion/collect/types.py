"""mypy, on this tree and, if it finds anything, on the base."""

import contextlib
import json
import os
import posixpath
import re
import shutil
import sys
import time
from dataclasses import astuple, replace
from pathlib import Path

from pytest_reflexion import process
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.tree import Tree, folders
from pytest_reflexion.collect.findings import Hopeless, NoAnswer, only_new
from pytest_reflexion.collect.typed import PYTHON, Job, code_changed, jobs_for
from pytest_reflexion.environment import packages_stamp
from pytest_reflexion.evidence import Check, Finding
from pytest_reflexion.redact import redact
from pytest_reflexion.replay import scratch
from pytest_reflexion.state import digest

_LENIENT = (
    "--config-file=",
    "--ignore-missing-imports",
    "--follow-imports=silent",
    "--explicit-package-bases",
    "--disable-error-code=var-annotated",
    "--disable-error-code=import-untyped",
)
_UNREADABLE = re.compile(r"no section headers|parsing errors|(?:option|section) .* already exists")


_Answer = tuple[list[tuple[object, ...]], bool]  # the findings, and whether mypy stopped short


def check(change: Change, timeout: float, folder: Path) -> Check:
    jobs = jobs_for(change)
    result = Check("types", "ok", configured=any(job.config.path for job in jobs))
    if not jobs:
        result.detail = "nothing to check"
    for job in jobs:
        try:
            now, cut_short = _findings(job, change.after, change, timeout, folder)
            old = _findings(job, change.before, change, timeout, folder)[0] if now else []
            new = only_new(now, old, change) if now else []
            result.findings += new
            result.old_findings += len(now) - len(new)
            if cut_short and not new:
                # An old obstacle among targets of our own choosing is not the project's fault.
                result.configured &= job.is_aside or not job.targets
                raise NoAnswer(f"it stopped at {now[0].path}: {now[0].message}")
        except NoAnswer as error:
            if not job.is_aside:
                result.status, result.detail = "no-answer", f"mypy: {error}"
    if result.findings and result.status == "ok":
        result.status = "failed"
    return result


def _findings(
    job: Job, tree: Tree, change: Change, timeout: float, folder: Path
) -> tuple[list[Finding], bool]:
    """What mypy finds in a tree under today's settings, and whether it stopped short."""
    state = change.repository.state
    code = {path: blob for path, blob in tree.blobs.items() if path.endswith((*PYTHON, ".typed"))}
    settings = (
        astuple(job),
        change.after.blobs.get(job.config.path or ""),
        os.environ.get("MYPYPATH"),
        tree.commit and [change.origin(job.folder), *_old_targets(job, change)],
        tree.commit and _search_paths(job, change, Path()),
    )
    key = digest("types", code, settings, packages_stamp())
    cache = state.cache / f"mypy-{digest(job.config.path, job.folder)[:8]}"
    # mypy's cache is not for two at once, and the run before us may leave the answer.
    with state.turn(cache.name, timeout):
        if (known := state.cached(key)) is None:
            _seed(cache, job, change)
            run = _run_here if tree is change.after else _run_on_base
            known = run(job, change, cache, timeout, folder / key[:8])
            if tree.commit or tree.is_untouched(code):  # or mypy may have read other files
                state.keep(key, known)
    return [Finding(*finding) for finding in known[0]], known[1]


def _run_here(job: Job, change: Change, cache: Path, timeout: float, spare: Path) -> _Answer:
    """mypy fails on a cache that a kill or a full disk has damaged, so it is asked without, too."""
    root = change.repository.root
    _distrust_twins(cache, change)
    try:
        return _run(job, job.targets, root, cache, timeout)
    except Hopeless:
        raise
    except NoAnswer:
        answer = _run(job, job.targets, root, spare, timeout)
    shutil.rmtree(cache, ignore_errors=True)
    with contextlib.suppress(OSError):
        shutil.copytree(spare, cache)
    return answer


def _run_on_base(job: Job, change: Change, cache: Path, timeout: float, folder: Path) -> _Answer:
    root = folder / "base"
    scratch.export(change.before, root)
    scratch.copy_ignored(change.repository, root)
    settings, today = job.config.path, job.folder
    if settings:
        then = change.origin(job.folder)
        place = posixpath.join(then, posixpath.basename(settings))
        scratch.lay(root, {place: change.after.read(settings)})
        job = replace(job, folder=then, config=replace(job.config, path=place))
    present = [
        target for target in _old_targets(job, change) if target and (root / target).exists()
    ]
    if not change.before.blobs or (job.targets and not present):
        return [], False
    shutil.copytree(cache, folder / "cache", dirs_exist_ok=True)
    try:
        return _run(job, present, root, folder / "cache", timeout, _search_paths(job, change, root))
    except NoAnswer:
        if change.configs("mypy", today)[0].values == job.config.values:
            raise
        return [], False  # today's settings name files that the base does not have


def _old_targets(job: Job, change: Change) -> list[str | None]:
    return [change.old_path(change.origin(target)) for target in job.targets]


def _search_paths(job: Job, change: Change, root: Path) -> dict[str, str]:
    """An editable install would show the base's code today's packages, and so today's faults."""
    homes = {folder for file in code_changed(change) for folder in folders(file.old.path)}
    copies = {str(change.repository.root / home): str(root / home) for home in homes - {job.folder}}
    names = ("PYTHONPATH", "MYPYPATH")
    given = {name: os.environ.get(name, "").split(os.pathsep) for name in names}
    paths: dict[str, list[str | None]] = {
        "PYTHONPATH": [*map(copies.get, sys.path), *given["PYTHONPATH"]],
        "MYPYPATH": [copies.get(entry, entry) for entry in given["MYPYPATH"]],
    }
    return {name: os.pathsep.join(filter(None, entries)) for name, entries in paths.items()}


def _run(
    job: Job,
    targets: list[str],
    root: Path,
    cache: Path,
    timeout: float,
    env: dict[str, str] | None = None,
) -> _Answer:
    cwd = root / job.folder
    choice = (f"--config-file={root / job.config.path}",) if job.config.path else _LENIENT
    command = [sys.executable, "-P", "-m", "mypy", "--output=json", f"--cache-dir={cache}", *choice]
    # Reports that the settings ask for are the project's own run's to write.
    command += ["--no-error-summary", "--no-install-types", "--junit-xml="]
    command += [os.path.relpath(root / target, cwd) for target in targets]
    # mypy gives up over one listed path that is absent, as `examples` is from an sdist.
    listed = job.config.items("files")
    present = [path for path in listed if re.search(r"[*$~]", path) or (cwd / path).exists()]
    if present != listed:
        command += [str(file) for path in present for file in cwd.glob(path)]
    answer = process.run(command, cwd, timeout=timeout, env=env)
    # It then goes on without its settings.
    if refused := _UNREADABLE.search(said := answer.stderr.decode(errors="replace")):
        why = "it begins with a byte order mark" if r"\ufeff" in said else refused[0]
        raise Hopeless(f"it cannot read {job.config.path}: {why}")
    findings: list[tuple[object, ...]] = []
    entries = 0
    for line in answer.text.splitlines():
        if found := _parse(line):
            entries += 1
            file, number, severity, message, code = found
            path = Path(os.path.normpath(cwd / file))
            if severity == "error" and path.is_relative_to(root):
                message = redact(message.replace(f"{root}{os.sep}", ""))
                findings.append((path.relative_to(root).as_posix(), max(number, 1), code, message))
    # Notes alone exit 1 in this format, and 2 means that mypy gave up.
    sound = {0: not answer.text.strip() or entries, 1: entries, 2: findings}
    if answer.status is None:
        raise Hopeless(answer.last_words())
    if not sound.get(answer.status):
        raise NoAnswer(answer.last_words() or f"it exited with {answer.status} and no findings")
    return findings, answer.status == 2


def _parse(line: str) -> tuple[str, int, str, str, str] | None:
    try:
        entry = json.loads(line)
        file, message = map(str.strip, (entry["file"], entry["message"]))  # or they are not text
        return file, int(entry["line"]), entry["severity"], message, entry["code"] or "misc"
    except (ValueError, KeyError, TypeError):
        # Some fatal errors are printed as text whatever the format.
        plain = re.match(r"(.+?\.pyi?):(?:(\d+):)?(?:\d+:)* error: (.*)", line)
        return (plain[1], int(plain[2] or 1), "error", plain[3], "misc") if plain else None


def _seed(cache: Path, job: Job, change: Change) -> None:
    """Our own cache, begun as a copy of the project's so that the first run is quick too."""
    if not cache.exists():
        name = os.environ.get("MYPY_CACHE_DIR") or job.config.values.get("cache_dir", ".mypy_cache")
        with contextlib.suppress(OSError):
            shutil.copytree(change.repository.root / job.folder / name, cache)
        cache.mkdir(parents=True, exist_ok=True)


def _distrust_twins(cache: Path, change: Change) -> None:
    """mypy takes a file for unchanged if its size and its time in whole seconds are.

    An agent can edit twice within a second, so files that young are remembered by content too.
    """
    state, record = change.repository.state, f"cache/{cache.name}/young"

    def stamp(path: str) -> list[int] | None:
        with contextlib.suppress(OSError):
            status = (state.root / path).stat()
            return [int(status.st_mtime), status.st_size]
        return None

    if any(
        stamp(path) == then and change.after.blobs.get(path) != blob
        for path, (then, blob) in state.recall(record).items()
    ):
        shutil.rmtree(cache, ignore_errors=True)
    stamps = {file.new_path: stamp(file.new_path) for file in change.files if file.new_path}
    young = {path: now for path, now in stamps.items() if now and now[0] > time.time() - 3}
    state.record(record, {path: (now, change.after.blobs[path]) for path, now in young.items()})
