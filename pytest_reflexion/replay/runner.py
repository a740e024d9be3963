"""Start pytest as the user's own run was started, but on another tree."""

import os
import pickle
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pytest_reflexion import CHILD_VARIABLE, janitor, process, progress
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import Config
from pytest_reflexion.change.tree import Tree
from pytest_reflexion.observation import Observation
from pytest_reflexion.observe.brief import Brief, Selection
from pytest_reflexion.observe.invocation import Invocation
from pytest_reflexion.redact import redact
from pytest_reflexion.replay import scratch

_SHORTEST_LIMIT = 60  # seconds; beyond it, five times what the suite took
# A file that the tests merely write out is no promise.
_SNAPSHOTS = re.compile(r"snap|golden|expect|approv|baseline|cassette|update|regen|record", re.I)
_SPARE = "spare"


def prepare_ahead(change: Change, folder: Path) -> None:
    """Copy the tree for the first replay now, while the suite is still running."""
    try:
        scratch.prepare(change.after, folder / _SPARE / "tree" / change.repository.root.name)
    except OSError:
        shutil.rmtree(folder / _SPARE, ignore_errors=True)  # the replay will say what is wrong


class NoReplay(Exception):
    """A run of ours gave no answer that can be trusted."""


class Runner:
    def __init__(
        self,
        change: Change,
        run: Observation,
        typed: Invocation,
        start: Path,
        folder: Path,
        suite: str,
    ) -> None:
        self._change, self._run, self._folder = change, run, folder
        self._root = change.repository.root
        self.suite = shlex.split(suite)
        self.options = typed.options(run.paths)
        took = run.seconds * max(run.workers, 1)
        self.limit = max(_SHORTEST_LIMIT, 5 * took) if run.tests else 86400
        project = self._root / change.project
        self.paths = [os.path.relpath(start / p, project) for p in run.paths if "::" not in p]

    def collect_suite(self) -> Observation:
        """What the whole suite is, with nothing from the command line but plugins and settings."""
        pairs = zip(self.options, self.options[1:], strict=False)
        kept = [arg for pair in pairs if pair[0] in ("-p", "-c") for arg in pair]
        kept = [] if any(arg.startswith("no:") for arg in kept) else kept
        brief = Brief(self._root, self._new_folder(), False, Selection(collect_only=True))
        cache = ("-o", f"cache_dir={brief.folder / 'cache'}")
        seen = self._pytest(brief, [*kept, *cache], {})
        if seen.interruption or not (seen.tests or seen.failures):
            raise NoReplay(seen.interruption or "no tests were collected")
        return seen

    def run(
        self,
        tree: Tree,
        selection: Selection,
        overlay: Mapping[str, bytes | None] | None = None,
        settings: Config | None = None,
        trace: bool = False,
    ) -> Observation:
        """Run tests in a scratch copy of `tree`, under other pytest `settings` if given."""
        spare = self._folder / _SPARE
        folder = spare if tree is self._change.after and spare.exists() else self._new_folder()
        root = folder / "tree" / self._root.name
        try:
            scratch.build(tree, root, overlay or {})
            workers = self._run.workers if selection.files is None else 0
            options = [self._remapped(option, root) for option in self.options]
            if settings:
                options += ["-c", str(_write_settings(settings, root / self._change.project))]
            brief = Brief(
                root, folder, trace, replace(selection, paths=self.paths, workers=workers)
            )
            seen = self._pytest(brief, options, self.variables(tree, root))
            self._refuse_leaks(seen, tree, root)
            if not seen.failures:
                _refuse_rewrites(root, overlay or {}, options)
        except OSError as error:
            raise NoReplay(f"the scratch tree could not be built: {error}") from error
        finally:
            janitor.remove(folder)
        for failure in seen.failures:
            failure.message = failure.message.replace(f"{root}{os.sep}", "")
        return seen

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))

    def _pytest(self, brief: Brief, options: list[str], env: dict[str, str]) -> Observation:
        cwd = brief.root / self._change.project
        command = [sys.executable, "-m", "pytest", "-p", "reflexion", *options, *self.suite]
        command += ["-q", "--tb=no", "--maxfail=0", "--continue-on-collection-errors"]
        # As a dot, since pytest would expand a `$NAME` in the path.
        command += ["--rootdir=.", f"--basetemp={brief.folder / 'tmp'}"]

        variables = {**env, CHILD_VARIABLE: brief.save(), "PYTEST_ADDOPTS": None}
        with progress.step(
            "collecting the suite"
            if brief.root == self._root
            else "running tests in a scratch tree"
        ):
            answer = process.run(command, cwd, timeout=self.limit, env=variables)
        if not brief.answer.exists():
            raise NoReplay(redact(answer.last_words(2)) or "pytest ended without a word")
        seen: Observation = pickle.loads(brief.answer.read_bytes())
        if not (seen.tests or seen.failures or seen.skips) and seen.status not in (0, 5):
            raise NoReplay(seen.interruption or redact(answer.last_words(2)))
        return seen

    def variables(self, tree: Tree, root: Path) -> dict[str, str]:
        """An editable install points at the real tree, so the copy must come first."""
        imported = [
            path
            for path, file in self._run.modules.items()
            # A copy with today's content will do for today's tree, and may have compiled parts.
            if tree.commit or Path(file).is_relative_to(self._root / path)
        ]
        if not self._run.tests:
            imported = self._change.source_files  # there was no run to learn from
        moved = [file.old.path for file in self._change.source] if tree.commit else []
        homes = [
            tree.import_root(path)
            for path in [*imported, *moved]
            if path in tree and not self._change.roles.is_test_side(path)
            if not self._change.roles.is_tooling(path)
        ]
        entries = [self._remapped(entry, root) for entry in self._run.import_path]
        entries = [entry for entry in entries if Path(entry).is_relative_to(root)]
        entries += [str(root / home) for home in homes]
        entries += self._remapped(os.environ.get("PYTHONPATH", ""), root).split(os.pathsep)
        variables = {name: self._remapped(value, root) for name, value in os.environ.items()}
        changed = {name: value for name, value in variables.items() if value != os.environ[name]}
        return changed | {"PYTHONPATH": os.pathsep.join(dict.fromkeys(filter(None, entries)))}

    def _remapped(self, text: str, root: Path) -> str:
        """Point paths at the copy, where it has them: environments are not copied."""
        parts = []
        for part in text.split(os.pathsep):
            head, found, tail = part.partition(str(self._root))
            copied = found and tail[:1] in ("", os.sep) and _is_copied(self._root, root, tail)
            parts.append(f"{head}{root}{tail}" if copied else part)
        return os.pathsep.join(parts)

    def _refuse_leaks(self, seen: Observation, tree: Tree, root: Path) -> None:
        """One import from the real tree, and old tests could pass on code that is not theirs."""
        real = {str(self._root / file.path): file.path for file in self._change.files}
        outside = [p for p, file in seen.modules.items() if not Path(file).is_relative_to(root)]
        # An installed copy of today's source is only wrong for the base.
        leaked = [real[file] for file in seen.files if file in real]
        leaked += [path for path in outside if tree.commit and path in self._change.by_path]
        if leaked:
            raise NoReplay(f"{leaked[0]} was imported from the real tree, not the scratch one")


def _refuse_rewrites(root: Path, overlay: Mapping[str, bytes | None], options: list[str]) -> None:
    """Under `--snapshot-update` and the like, a test writes what it gets in place of failing."""
    for path, content in overlay.items():
        is_checked = path.endswith(".py") or any(map(_SNAPSHOTS.search, [path, *options]))
        if is_checked and content is not None and (root / path).is_file():
            if (root / path).read_bytes() != content:
                raise NoReplay(f"the tests rewrote {path}, so it did not check them")


def _is_copied(real: Path, root: Path, tail: str) -> bool:
    """A file that the run would create, such as a database, belongs in the copy too."""
    inside = tail.lstrip(os.sep)
    return (root / inside).exists() or not (real / inside).exists()


def _write_settings(settings: Config, folder: Path) -> Path:
    """In a file of their own, since tests may read the others for more than pytest's section."""
    lines = ["[pytest]"]
    for key, value in settings.values.items():
        if isinstance(value, list):
            by_line = key in ("filterwarnings", "markers", "env")
            value = "\n".join(map(str, value)) if by_line else shlex.join(map(str, value))
        lines.append(f"{key} = " + str(value).strip().replace("\n", "\n    "))
    file = folder / "reflexion-base.ini"
    file.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return file
