"""The user's own run: it is watched, and ends with the verdict."""

import os
import shutil
import sys
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from typing import Any, NoReturn

import pytest

from pytest_reflexion import janitor
from pytest_reflexion.analyst.link import Link
from pytest_reflexion.analyst.messages import Conclusion, Ending, Ready
from pytest_reflexion.errors import UserError
from pytest_reflexion.observe.brief import Brief
from pytest_reflexion.observe.hush import Hush
from pytest_reflexion.observe.observer import Observer
from pytest_reflexion.progress import Display, Step
from pytest_reflexion.session import request


class Session(Observer):
    def __init__(self, config: pytest.Config, link: Link) -> None:
        asked = request.of(config)
        link.send(asked)
        self.gating, self._compact = asked.gating, asked.compact
        self._link: Link | None = link
        self._ready: Ready | None = None
        super().__init__(config, Brief(asked.root, asked.folder, not asked.memory_only))
        self._hush = Hush()
        if asked.compact:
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

    def watched(self) -> Mapping[str, str]:
        """Also the moment at which bad settings stop the run, before any test is spent on it."""
        if self._ready is None and self._link:
            try:
                self._ready = self._hear(self._link)
            except KeyboardInterrupt:
                self._close()  # the answer may be lost with it, and would be awaited for ever
                raise
            except UserError as error:
                self._close()
                if self.gating:
                    raise pytest.UsageError(f"reflexion: {error}") from error
                self._ready = Ready({}, [str(error)])
            # The compact form has these warnings among its flags, within its budget.
            for notice in () if self._link and self._compact else self._ready.notices:
                print(f"reflexion: {notice}", file=self._stdout, flush=True)
        return self._ready.watched if self._ready else {}

    def pytest_unconfigure(self) -> None:
        if self.config.pluginmanager.has_plugin("terminalreporter"):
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
        except KeyboardInterrupt:  # outside the tests, where pytest does not catch it
            self._close()
            return pytest.ExitCode.INTERRUPTED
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
                self._link.send(Ending(self.finish(status), *self._style, self._hush.hidden))
                conclusion: Conclusion = self._hear(self._link)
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

    def _hear(self, link: Link) -> Any:
        """The analyst's answer. Until it comes, show what it is busy with."""
        with Display(self._stdout, terminal_only=self._compact) as display:
            while isinstance(message := link.receive(), Step):
                display.show(message)
        return message

    def _close(self) -> None:
        with suppress(KeyboardInterrupt):  # the analyst cleans up, even if we do not wait for it
            link, self._link = self._link, None
            if link:
                self._stop_tracer()
                self._patches.undo()
                link.close()
                janitor.clear(self.brief.folder)
