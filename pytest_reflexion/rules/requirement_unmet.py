"""A requirement of the open task has no passing test that runs a changed line.

Green tests show that the code works, not that it is what was asked for. A test claims a
requirement with a marker, or by `reflexion amend --test`. For docs and the like, name the changed
file with `reflexion amend --changed`.

    @pytest.mark.requirement("R1")

Write a test for the requirement, and have it claim that.
"""

from collections.abc import Iterator
from dataclasses import replace

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("requirement-unmet", "claim it with a test that runs the change.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    if not (evidence.task and evidence.fulfilment):
        return
    for item in evidence.task.requirements:
        proof = evidence.fulfilment.requirements[item.id]
        if not (proof.holds or proof.failing):  # a failing test has its own flag
            step = (
                f'mark its test @pytest.mark.requirement("{item.id}"), or: '
                f"reflexion amend --test {item.id} NODEID"
            )
            if proof.detail != "no test claims it":
                step = "test the change itself. For data or docs: "
                step += f"reflexion amend --changed {item.id} PATH"
            message = f"the open task's {item.id} ({item.text}): {proof.detail}"
            sighting = Sighting(
                None, None, message, (evidence.task.text, item.text), next_step=step
            )
            if evidence.unheard:  # the last member to run has the say
                step = "see whether another member meets it: reflexion verify --run"
                sighting = replace(sighting, severity="warn", next_step=step)
            yield sighting
