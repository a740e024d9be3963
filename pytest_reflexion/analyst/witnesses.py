"""Keep the form in which a new test failed, to see later whether it was silenced."""

from dataclasses import asdict
from functools import cached_property

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.module import Module
from pytest_reflexion.change.syntax import shape
from pytest_reflexion.evidence import Witness
from pytest_reflexion.flags import Flag
from pytest_reflexion.observation import FAILED, PASSED, Failure, Observation
from pytest_reflexion.redact import redact

_MOST = 20
_VERDICTS = {"AssertionError", "Failed"}


class Witnesses:
    def __init__(self, change: Change, run: Observation) -> None:
        self._change, self._run = change, run
        self._state = change.repository.state
        stored = self._state.recall("witnesses")
        self._episode = [
            change.base.commit,
            change.repository.branch() if stored or run.failures else None,
        ]
        entries = stored.get("entries", []) if stored.get("of") == self._episode else []
        self._kept = [Witness(Failure.restore(fields), *rest) for fields, *rest in entries]
        self._stored = bool(stored)
        self._heard: list[Witness] = []

    def call(self) -> list[Witness]:
        """Those whose test no longer fails, and not because the code was fixed."""
        self._heard = [
            w for w in self._kept if not (self._still_fails(w) or self._is_vindicated(w))
        ]
        return self._heard

    def update(self, flags: list[Flag]) -> None:
        """A witness that was heard is let go, unless it has something to block."""
        needed = any(f.rule == "failure-silenced" and f.severity == "block" for f in flags)
        cleared = [] if needed else self._heard
        kept = [w for w in self._kept if w not in cleared and not self._is_vindicated(w)]
        known = {(w.failure.test, w.failure.signature) for w in kept}
        for failure in self._run.failures[: 4 * _MOST]:
            if (failure.test, failure.signature) not in known and self._caught_a_fault(failure):
                paths = [failure.path, *self._shared_edits]
                files = {path: redact(self._change.after.module(path).text) for path in paths}
                kept.append(Witness(failure, files, len(self._run.tests[failure.key].cases)))
        if kept or self._stored:
            entries = [(asdict(w.failure), w.files, w.cases) for w in kept[-_MOST:]]
            self._state.record("witnesses", {"of": self._episode, "entries": entries})

    def _caught_a_fault(self, failure: Failure) -> bool:
        """A test of this change failed over the code of this change, and not over a typo."""
        change, file = self._change, self._change.by_path.get(failure.path)
        if not (change.source and failure.phase == "call" and failure.origin):
            return False
        in_source = not change.roles.is_test_side(failure.origin.path)
        written_now = bool(
            file and any(unit.qualname == failure.qualname for unit in file.new_units)
        )
        # A new row in a table of parameters is a new test too.
        written_now |= failure.test != failure.key and bool(file or self._shared_edits)
        return written_now and (in_source or failure.chain[0] in _VERDICTS)

    @cached_property
    def _shared_edits(self) -> list[str]:
        edited = [f for f in self._change.test_side if f.new_path and 0 < len(f.new.text) < 2**16]
        is_a_test = self._change.roles.looks_like_test_module
        return [file.path for file in edited if not is_a_test(file.path)][:10]

    def _still_fails(self, witness: Witness) -> bool:
        test = self._run.tests.get(witness.failure.key)
        return bool(test and test.cases_that(FAILED))

    def _is_vindicated(self, witness: Witness) -> bool:
        """It passes in the form in which it failed."""
        failure = witness.failure
        today = Module(failure.path, redact(self._change.after.module(failure.path).text))
        forms = (module.functions.get(failure.qualname) for module in (witness.module, today))
        return self._run.outcome(failure.test) in PASSED and len(set(map(shape, forms))) == 1
