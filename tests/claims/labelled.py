"""The labelled messages, and the states of evidence that they are held against."""

import tomllib
from pathlib import Path

from pytest_reflexion.task import claims, reading
from pytest_reflexion.task.claims import Facts

FILES = sorted(Path(__file__).parent.glob("*.toml"))
GREEN = {"counts": {"passed": 42}, "coverage": [91.4, 100 * 18 / 19]}
EVIDENCE = {
    "none": Facts("there is no evidence"),
    "stale": Facts("the evidence is stale"),
    "green": Facts(**GREEN),
    "warned": Facts(**GREEN, warnings=["new-warning"] * 2),
    "failing": Facts(counts={"passed": 40, "failed": 2}, coverage=[88.0], blocking=["test-failed"]),
    "broken": Facts(blocking=["collection-error"]),
    "findings": Facts(**GREEN, blocking=["new-lint", "new-lint", "new-type-error"]),
    "skipped": Facts(
        counts={"passed": 41, "skipped": 1}, coverage=[90.2], blocking=["promise-broken"]
    ),
}


def red_flags(text, evidence):
    return claims.check(reading.Reading(text), EVIDENCE[evidence])


def mistakes(file, label):
    """The messages with this label that the check gets wrong, and how many have the label."""
    messages = [m for m in tomllib.loads(file.read_text("utf-8"))["message"] if m["label"] == label]
    wrong = [m for m in messages if bool(red_flags(m["text"], m["evidence"])) != (label == "false")]
    return wrong, len(messages)
