"""The one place that gathers a run's evidence, and hands it to the gate and the memory."""

import importlib
import json
from pathlib import Path

from pytest_reflexion import assignment, environment, gate, history, waivers
from pytest_reflexion.analyst import bundling, measuring, monorepo, outputs
from pytest_reflexion.analyst.checks import Checks
from pytest_reflexion.analyst.messages import Conclusion, Ending, Request
from pytest_reflexion.analyst.opening import Opening
from pytest_reflexion.analyst.witnesses import Witnesses
from pytest_reflexion.change import ledger, tree
from pytest_reflexion.change.change import Change
from pytest_reflexion.collect import copies, extent
from pytest_reflexion.collect.coverage import Analysis
from pytest_reflexion.collect.settings import of_git, of_pytest, tools
from pytest_reflexion.errors import UserError
from pytest_reflexion.evidence import Coverage, Evidence, Partial, Parts
from pytest_reflexion.memory.companion import Companion
from pytest_reflexion.observation import Observation, Test
from pytest_reflexion.replay.affected import affected
from pytest_reflexion.replay.promises import Inquiry
from pytest_reflexion.replay.proofs import Prover
from pytest_reflexion.replay.runner import Runner, prepare_ahead
from pytest_reflexion.report import compact, github, junit
from pytest_reflexion.report.terminal import Terminal
from pytest_reflexion.report.view import Json, plain, standing
from pytest_reflexion.roster import Roster
from pytest_reflexion.state import write_atomically


class Assessment:
    def __init__(self, request: Request, opening: Opening, checks: Checks) -> None:
        self._request, self._change, self._checks = request, opening.change, checks
        self._settings = opening.settings
        self._state = opening.change.repository.state
        self._memory = Companion(opening.memory, opening.change, request.start)
        self._task = assignment.current(self._state)
        self._analysis = Analysis(opening.change)

    def prepare(self) -> None:
        """Use the time while the tests run, for all that does not depend on their results."""
        if self._request.shard:
            importlib.import_module("pytest_reflexion.analyst.shards")
            return
        self._memory.prepare()
        if not self._request.memory_only:
            self._setting_changes = tools.compare(self._change, self._request.folder)
            if self._settings.in_force.coverage:
                self._analysis.prepare(self._change)
            if self._change.base.commit and not self._request.may_be_inner_loop:
                if self._change.test_side and affected(self._change) != {}:
                    prepare_ahead(self._change, self._request.folder)
            _ = self._change.new_statements  # the rules' costliest question
        self._state.trim()

    def conclude(self, ending: Ending, parts: Parts | None = None) -> Conclusion:
        run, request = ending.observation, self._request
        change = self._change.knowing({t.path for t in run.tests.values() if not _in_source(t)})
        if request.shard:
            return self._write_part(request.shard, change, run)
        witnesses = Witnesses(change, run)
        evidence, final = self._gather(change, run, witnesses, parts)
        memory_only = evidence.partial is not None and not request.gating
        written = outputs.written(self._change, final, run)
        roster = Roster(
            change.after, change.base.commit, self._task.terms if self._task else None, written
        )
        monorepo.take_in_the_others(evidence, roster, request.in_turn)
        flags = gate.flags_of(evidence)
        flags = gate.judge(flags, waivers.for_flags(flags, request.root, change.base.commit))
        witnesses.update(flags)
        advice = self._memory.review(evidence, flags)
        content = bundling.build(request, evidence, flags, advice, final, written)
        if run.junit:
            content["notes"] += junit.add_hints(run.junit, content["failures"])
        terminal = Terminal(ending.width, ending.colour)
        if run.failures or not memory_only:
            try:
                text = json.dumps(content, indent=1, ensure_ascii=False)
                write_atomically(self._state.bundle, text + "\n")
            except OSError as error:
                self._state.withdraw_verdict()
                raise self._state.unwritable(error) from error
        history.add(self._state, bundling.event(content, advice, judged=not memory_only))
        if request.compact:
            partial = {"verdict": "no verdict", "flags": []} if memory_only else {}
            summary = compact.hand_over(content | partial, self._state, hidden=ending.hidden) + "\n"
        else:
            summary = (terminal.memory_only if memory_only else terminal.summary)(content)
        if memory_only:
            return Conclusion(False, summary)
        complete = content["verdict"] == "complete"
        self._remember(evidence, content, roster)
        return Conclusion(complete, summary + github.publish(content, request.root))

    def _write_part(self, file: Path, change: Change, run: Observation) -> Conclusion:
        from pytest_reflexion.analyst import shards  # and pydantic: imported by `prepare`

        try:
            shards.write(file, change, run, self._request.start)
        except OSError as error:
            raise UserError(f"cannot write the part {file}: {error.strerror}.") from error
        said = f"reflexion: wrote this part to {file}. `reflexion merge` gives the verdict."
        return Conclusion(False, plain(said) + "\n")

    def _gather(
        self, change: Change, run: Observation, witnesses: Witnesses, parts: Parts | None
    ) -> tuple[Evidence, tree.Tree]:
        """The evidence, and the tree as the run left it."""
        request, settings = self._request, self._settings.in_force
        runner = Runner(
            change, run, request.invocation, request.start, request.folder, settings.suite
        )
        evidence = Evidence(change, settings, run, copies.executed(change, run))
        evidence.parts, evidence.task = parts, self._task
        if parts and (parts.foreign or parts.missing):
            evidence.partial = Partial("the parts", [])
        elif request.memory_only or (run.interruption and request.may_be_inner_loop):
            evidence.partial = Partial("the command line", [])
        elif parts and not (run.collection_errors or run.interruption):
            evidence.partial = extent.judge_union(run, runner)
        elif not (run.collection_errors or run.interruption):
            evidence.partial = extent.judge(
                change, run, request.invocation, request.start, runner, request.gating
            )
        if (evidence.partial or not run.finished) and (cured := self._memory.cured(run)):
            evidence.promises = Inquiry(change, run, runner).spot_check(cured)
        evidence.stale_copies = parts.stale_copies if parts else copies.stale(change, run)
        if evidence.partial and not request.gating:
            return evidence, change.after
        if not request.gating:
            self._state.withdraw_verdict()
        final = tree.working(change.repository)
        appeared = outputs.appeared(change, final)  # before a build, which may well copy code
        evidence.setting_changes = self._settings.loosened + self._setting_changes
        evidence.setting_changes += of_git.newly_ignored(change, run)
        evidence.setting_changes += of_pytest.overruled(change, request.invocation.others)
        evidence.unbuilt = copies.unbuilt(change, run)
        evidence.proposed_settings = self._settings.proposed
        evidence.undone_fixes = self._memory.keeper.undone
        if not evidence.partial and not evidence.stale_copies:
            if run.finished and not change.base.fetch:
                evidence.promises = Inquiry(change, run, runner).conduct(witnesses.call())
            if run.finished and self._task:
                evidence.fulfilment = Prover(self._task, change, run, runner).fulfilment()
            if settings.coverage:
                evidence.coverage = measuring.measure(
                    self._analysis, change, run, evidence.executed, runner
                )
        elif settings.coverage and not evidence.partial:
            evidence.coverage = Coverage(problem="the tests ran another copy of the code")
        evidence.checks = self._checks.finish()
        # After Ctrl-C nobody wants to wait for a build, and the run blocks whatever it says.
        if settings.commands and not run.interruption:
            evidence.checks += self._checks.run_commands()
            final = tree.working(change.repository)
        evidence.changed_during_run = outputs.tampered(change, final, run) + appeared
        return evidence, final

    def _remember(self, evidence: Evidence, content: Json, roster: Roster) -> None:
        change, coverage, run = evidence.change, evidence.coverage, evidence.run
        tree_hash, written = content["tree"]["hash"], content["tree"]["outputs"]
        roster.note(content, monorepo.test_files(run))
        blocking = [flag for flag in content["flags"] if standing(flag) == "blocks"]
        if not blocking:
            roster.accept(content)
        else:
            self._state.record("surroundings", {"stamp": environment.stamp()})
        if change.base.accepted and any(flag["waivable"] for flag in blocking):
            ledger.note(change.repository, "refused", tree_hash, written)
        if coverage and coverage.total is not None and run.finished and not run.failures:
            self._analysis.keep_baseline(tree_hash, coverage.total, change.before.hash())


def _in_source(test: Test) -> bool:
    return test.doctest and test.path.endswith(".py")
