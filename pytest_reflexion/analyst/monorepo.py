"""In a monorepo, what this member's run must answer for, and what the others' runs add."""

from collections.abc import Iterator

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.members import Members
from pytest_reflexion.evidence import Coverage, Evidence, FileCoverage, Fulfilment
from pytest_reflexion.observation import LEFT_OUT, Observation
from pytest_reflexion.roster import Roster


def take_in_the_others(evidence: Evidence, roster: Roster, in_turn: bool) -> None:
    change = evidence.change
    changed = {*change.by_path, *change.new_paths}
    taken = roster.taken_in(change.project, test_files(evidence.run))
    others = roster.reached(changed, but=taken)
    if not others or evidence.partial:
        return
    evidence.others = others
    if in_turn:  # otherwise no run may follow that would have the say
        evidence.unheard = roster.reached(changed, but=taken | roster.heard())
    for proofs in roster.beside(change.project, "proofs"):
        if evidence.fulfilment:
            evidence.fulfilment = evidence.fulfilment.joined(Fulfilment.of(proofs))
    if evidence.coverage:
        _share_out(evidence.coverage, evidence, roster)


def test_files(run: Observation) -> Iterator[str]:
    yield from (test.path for test in run.tests.values() if {*test.cases.values()} - LEFT_OUT)
    yield from run.skips


def _share_out(coverage: Coverage, evidence: Evidence, roster: Roster) -> None:
    """A member with tests covers its own files. The rest is for all, and the last has the say."""
    change, members = evidence.change, Members(evidence.change.after, ())
    elsewhere = roster.beside(change.project, "covered")
    # The last must be as strict as we are.
    terms = {_terms(change, member) for member in (change.project, *evidence.unheard)}
    can_wait = bool(evidence.unheard) and len(terms) == 1
    for path, file in list(coverage.changed.items()):
        if (home := members.of(path)) in evidence.others:
            del coverage.changed[path]
        elif home != change.project and home not in members.with_tests:
            covered = set(file.covered).union(*(lines.get(path, ()) for lines in elsewhere))
            missed, unmeasured = sorted(set(file.missed) - covered), file.unmeasured
            if can_wait:
                missed, unmeasured = [], sorted(missed + unmeasured)
            coverage.changed[path] = FileCoverage(sorted(covered), missed, unmeasured)


def _terms(change: Change, member: str) -> str:
    keys = ("coverage", "min_coverage", "warn", "exclude")
    return str(
        [side.values.get(key) for side in change.configs("reflexion", member) for key in keys]
    )
