"""The hooks of an enabled run: start watching, and end with the verdict."""

import argparse
import os
import pickle
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import pytest

from pytest_reflexion import CHILD_VARIABLE, SHARD_OPENING
from pytest_reflexion.analyst.link import Ending, Link, Ready, Request
from pytest_reflexion.errors import UserError
from pytest_reflexion.observe import invocation
from pytest_reflexion.observe.brief import Brief
from pytest_reflexion.observe.hush import Hush
from pytest_reflexion.observe.observer import Observer
from pytest_reflexion.state import State, find_root

_LISTINGS = {"--collect-only", "--collectonly", "--co", "--fixtures", "--fixtures-per-test"}
_LISTINGS |= {"--markers", "--cache-show", "--help", "-h", "--version", "-V"}


@contextmanager
def starting(config: pytest.Config) -> Iterator[None]:
    """Begin to watch, around the import of the first conftests."""
    observer = _observer(config)
    gating = isinstance(observer, Session) and observer.gating
    try:
        yield
    except BaseException as error:
        if isinstance(observer, Probe | Session):
            observer.stopped_by(error)
            observer.end(pytest.ExitCode.USAGE_ERROR)
            if isinstance(error, SystemExit) and not error.code and gating:
                raise SystemExit(pytest.ExitCode.TESTS_FAILED) from error
        raise


def _observer(config: pytest.Config) -> Observer | None:
    # Popped, so that a pytest which a test starts is not taken for one of ours.
    if saved := os.environ.pop(CHILD_VARIABLE, None):
        brief = Brief.load(saved)
        return Observer(config, brief) if brief.worker else Probe(config, brief)
    options = config.known_args_namespace
    # Only as typed: a gate that `addopts` could put to sleep would be no gate.
    if _LISTINGS.intersection(config.invocation_params.args):
        return None
    try:
        return Session(config, options)
    except (UserError, OSError) as error:
        if options.reflexion or options.reflexion_shard:
            raise pytest.UsageError(f"reflexion: {error}") from error
        print(f"reflexion: {error}", file=sys.stderr)
        return None


class Probe(Observer):
    """A pytest that the analyst started, to replay tests or to try the base."""

    def end(self, status: int) -> None:
        self.brief.answer.write_bytes(pickle.dumps(self.finish(status)))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        # The project's settings may send reports to the user's files, or start workers.
        for name in ("xmlpath", "htmlpath", "report_log", "json_report", "usepdb"):
            setattr(config.option, name, None)
        config.option.numprocesses = self.brief.selection.workers if self.brief.selection else 0
        status = yield
        self.end(status)
        return status


class Session(Observer):
    """The user's own run."""

    def __init__(self, config: pytest.Config, options: argparse.Namespace) -> None:
        request = _request(config, options)
        self.gating = request.gating
        self._link: Link | None = Link(request)
        self._ready: Ready | None = None
        super().__init__(config, Brief(request.root, request.folder, not request.memory_only))
        self._hush, self._compact = Hush(), request.compact
        if request.compact:
            config.pluginmanager.register(self._hush)
        self._style = (shutil.get_terminal_size().columns, False)
        # Tests may fork, or end without restoring the streams.
        self._pid, self._stdout = os.getpid(), sys.stdout
        self._real_exit: Callable[[int], NoReturn] = os._exit
        self._patches = pytest.MonkeyPatch()
        if self.gating:
            self._patches.setattr(os, "_exit", self._exit_without_verdict)
        # A bad command line stops pytest before its main hook, and its caller may live on.
        self._reached_main = False
        config.add_cleanup(lambda: None if self._reached_main else self._close())

    def _exit_without_verdict(self, status: int) -> NoReturn:
        """`os._exit` runs no hook, so it is the one way left to end with 0 and no verdict."""
        if os.getpid() == self._pid and self._link:
            print("\nreflexion: os._exit ended the run, so there is no verdict.", file=self._stdout)
            self._stdout.flush()
            status = status or pytest.ExitCode.TESTS_FAILED
        self._real_exit(status)

    def watched(self) -> dict[str, str]:
        """Also the moment at which bad settings stop the run, before any test is spent on it."""
        if self._ready is None and self._link:
            try:
                self._ready = self._link.ready()
            except UserError as error:
                self._close()
                if self.gating:
                    raise pytest.UsageError(f"reflexion: {error}") from error
                self._ready = Ready(notices=[str(error)])
            # The compact form has these warnings among its flags, within its budget.
            for notice in () if self._link and self._compact else self._ready.notices:
                print(f"reflexion: {notice}", file=self._stdout, flush=True)
        return self._ready.watched if self._ready else {}

    def pytest_terminal_summary(self) -> None:
        writer = self.config.get_terminal_writer()
        self._style = (writer.fullwidth, writer.hasmarkup)

    # Outermost, so that every report is written and pytest's exit code is final.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self) -> Generator[None, int, int]:
        self._reached_main = True
        try:
            status = yield
        except SystemExit as error:
            self.stopped_by(error)
            status = error.code if isinstance(error.code, int) else int(error.code is not None)
        except BaseException:
            self._close()
            raise
        return self.end(status) if os.getpid() == self._pid else status

    def end(self, status: int) -> int:
        """Print the verdict, and return the exit code."""
        complete = False
        try:
            self.watched()
            if self._link:
                conclusion = self._link.conclude(
                    Ending(self.finish(status), *self._style, self._hush.hidden)
                )
                complete = conclusion.complete
                encoding = self._stdout.encoding or "utf-8"
                self._stdout.write(conclusion.summary.encode(encoding, "replace").decode(encoding))
        except (UserError, pytest.UsageError) as error:
            print(f"reflexion: {str(error).removeprefix('reflexion: ')}", file=self._stdout)
        except KeyboardInterrupt:
            status = pytest.ExitCode.INTERRUPTED
        finally:
            self._stdout.flush()
            self._close()
        return status or (pytest.ExitCode.TESTS_FAILED if self.gating and not complete else status)

    def _close(self) -> None:
        if self._link:
            self._stop_tracer()
            self._patches.undo()
            self._link.close()
            self._link = None
            shutil.rmtree(self.brief.folder, ignore_errors=True)


def _request(config: pytest.Config, options: argparse.Namespace) -> Request:
    start, project = config.invocation_params.dir.resolve(), config.rootpath.resolve()
    root = find_root(start if start.is_relative_to(project) and not config.inipath else project)
    if not (root / ".git").exists() and not project.is_relative_to(root):
        root = project
    args = [*shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), *config.invocation_params.args]
    typed = invocation.parse([str(arg) for arg in args])
    picks_tests = bool({"-k", "--lf", "--last-failed"} & {*typed.narrowing}) or typed.names_tests
    # As typed only, or `addopts` could turn the gate into a part that always exits 0.
    is_part = any(str(arg).startswith("--reflexion-shard") for arg in args)
    shard = _cleared(start / options.reflexion_shard) if is_part else None
    state = State(root)
    state.prepare()
    if options.reflexion or shard:
        state.withdraw_verdict()  # now, since a process that dies runs no hook
        if sys.flags.optimize:
            raise UserError(
                "Python was started with -O, which strips assertions from the tests' helpers. "
                "Drop it, or unset PYTHONOPTIMIZE."
            )
    return Request(
        root=root,
        project="/".join(project.relative_to(root).parts) if project.is_relative_to(root) else "",
        start=start,
        folder=Path(tempfile.mkdtemp(prefix="reflexion-")).resolve(),
        command=["pytest", *map(str, args)],
        invocation=typed,
        base=options.reflexion_base,
        gating=options.reflexion and not shard,
        memory_only=picks_tests and not (options.reflexion or shard),
        shard=shard,
        compact=options.reflexion_compact and not shard,
    )


def _cleared(shard: Path) -> Path:
    """An old part must not outlive a run that dies, and no other file may be lost to a typo."""
    if shard.is_file():
        with shard.open(errors="replace") as file:
            if file.read(len(SHARD_OPENING)) in ("", SHARD_OPENING):
                file.close()
                shard.unlink()
    if shard.exists():
        raise UserError(f"{shard} exists, and is not a part. Give --reflexion-shard another file.")
    return shard
