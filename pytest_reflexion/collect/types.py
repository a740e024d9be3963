"""mypy, with the nearest settings for each changed file."""

import ast
import contextlib
import json
import os
import posixpath
import re
import shutil
import sys
import time
from dataclasses import astuple, dataclass
from pathlib import Path

from pytest_reflexion import process
from pytest_reflexion.change import configs
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.tree import Tree, folders
from pytest_reflexion.collect.findings import Hopeless, NoAnswer, only_new
from pytest_reflexion.environment import packages_stamp
from pytest_reflexion.evidence import Check, Finding
from pytest_reflexion.redact import redact
from pytest_reflexion.replay import scratch
from pytest_reflexion.state import digest

_PYTHON = (".py", ".pyi")
_LENIENT = (
    "--config-file=",
    "--ignore-missing-imports",
    "--follow-imports=silent",
    "--explicit-package-bases",
    "--disable-error-code=var-annotated",
    "--disable-error-code=import-untyped",
)
_UNREADABLE = re.compile(r"no section headers|parsing errors|(?:option|section) .* already exists")
_OTHER_CHECKERS = re.compile(r"^\[tool\.(?:pyright|basedpyright|ty|pyrefly|pytype)\b", re.M)
_OTHER_CHECKERS_FILES = ("pyrightconfig.json", "ty.toml", "pyrefly.toml", ".pyre_configuration")


_Answer = tuple[list[tuple[object, ...]], bool]  # the findings, and whether mypy stopped short


@dataclass(frozen=True)
class _Job:
    config: configs.Config
    folder: str
    targets: list[str]  # empty: the settings name them


def check(change: Change, timeout: float, folder: Path) -> Check:
    jobs = _jobs(change)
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
                result.configured &= not job.targets
                raise NoAnswer(f"it stopped at {now[0].path}: {now[0].message}")
        except NoAnswer as error:
            result.status, result.detail = "no-answer", f"mypy: {error}"
    if result.findings and result.status == "ok":
        result.status = "failed"
    return result


def _jobs(change: Change) -> list[_Job]:
    groups: dict[str | None, tuple[configs.Config, list[ChangedFile]]] = {}
    for file in change.files:
        if file.path.endswith(_PYTHON):
            config = configs.nearest(change.after, "mypy", posixpath.dirname(file.path))
            groups.setdefault(config.path, (config, []))[1].append(file)
    jobs = []
    for config, files in groups.values():
        if config.items("files", "packages", "modules"):
            jobs.append(_Job(config, config.folder, []))
        elif config.path:
            if targets := sorted({t for file in files if (t := _target(file, config, change))}):
                jobs.append(_Job(config, config.folder, targets))
        else:
            jobs += _lenient_jobs(config, files, change)
    return jobs


def _target(file: ChangedFile, config: configs.Config, change: Change) -> str | None:
    """Settings that name no files leave us to guess: the whole package, so callers are checked."""
    inside = file.path.removeprefix(config.folder).lstrip("/")
    with contextlib.suppress(re.error):
        if any(re.search(pattern, inside) for pattern in config.items("exclude")):
            return None
    if change.roles.is_test_side(file.path) or change.roles.is_tooling(file.path):
        # Many typed projects leave these untyped. Judge one only if it was written to be checked.
        functions = (file.old if file.old_path else file.new).functions.values()
        typed = bool(functions) and all(function.returns for function in functions)
        return file.new_path if typed else None
    root = change.after.import_root(file.path)
    top = posixpath.join(root, file.path.removeprefix(root).lstrip("/").partition("/")[0])
    is_package = f"{top}/__init__.py" in change.after and top.startswith(config.folder)
    return top if is_package else file.new_path


def _lenient_jobs(config: configs.Config, files: list[ChangedFile], change: Change) -> list[_Job]:
    by_root: dict[str, list[str]] = {}
    for file in files:
        if (
            file.new_path
            and not change.roles.is_test_side(file.path)
            and not change.roles.is_tooling(file.path)
            and _has_annotations(file.new)
            and not _has_another_checker(change.after, file.path)
        ):
            by_root.setdefault(change.after.import_root(file.path), []).append(file.path)
    return [_Job(config, root, targets) for root, targets in by_root.items()]


def _has_annotations(module: Module) -> bool:
    nodes = ast.walk(module.tree)
    return any(getattr(n, "annotation", None) or getattr(n, "returns", None) for n in nodes)


def _has_another_checker(tree: Tree, path: str) -> bool:
    return any(
        any(posixpath.join(folder, name) in tree for name in _OTHER_CHECKERS_FILES)
        or _OTHER_CHECKERS.search(tree.module(posixpath.join(folder, "pyproject.toml")).text)
        for folder in folders(posixpath.dirname(path))
    )


def _findings(
    job: _Job, tree: Tree, change: Change, timeout: float, folder: Path
) -> tuple[list[Finding], bool]:
    """What mypy finds in a tree under today's settings, and whether it stopped short."""
    state = change.repository.state
    code = {path: blob for path, blob in tree.blobs.items() if path.endswith((*_PYTHON, ".typed"))}
    settings = (
        astuple(job),
        change.after.blobs.get(job.config.path or ""),
        os.environ.get("MYPYPATH"),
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


def _run_here(job: _Job, change: Change, cache: Path, timeout: float, spare: Path) -> _Answer:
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


def _run_on_base(job: _Job, change: Change, cache: Path, timeout: float, folder: Path) -> _Answer:
    root = folder / "base"
    scratch.export(change.before, root)
    scratch.copy_ignored(change.repository, root)
    if job.config.path:
        scratch.lay(root, {job.config.path: change.after.read(job.config.path)})
    targets = map(change.old_path, job.targets)
    present = [target for target in targets if target and (root / target).exists()]
    if not change.before.blobs or (job.targets and not present):
        return [], False
    shutil.copytree(cache, folder / "cache", dirs_exist_ok=True)
    try:
        return _run(job, present, root, folder / "cache", timeout)
    except NoAnswer:
        if change.configs("mypy", job.folder)[0].values == job.config.values:
            raise
        return [], False  # today's settings name files that the base does not have


def _run(job: _Job, targets: list[str], root: Path, cache: Path, timeout: float) -> _Answer:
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
    answer = process.run(command, cwd, timeout=timeout)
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


def _seed(cache: Path, job: _Job, change: Change) -> None:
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
