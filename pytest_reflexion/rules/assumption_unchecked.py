"""An assumption of the open task has no stated check.

Work that rests on a guess is not done until someone has looked.

    reflexion begin "Round refunds" --assume "amounts are whole cents"

Check it, and say how: `reflexion amend --check A1 "money.py:12 stores integers"`.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("assumption-unchecked", "check it, and say how.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    task = evidence.task
    for item in task.assumptions if task else ():
        if task and not item.answer:
            step = f'check it, then: reflexion amend --check {item.id} "how"'
            message = f"{item.id} ({item.text}) has not been checked"
            yield Sighting(None, None, message, (task.text, item.text), next_step=step)
