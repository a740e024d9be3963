import os

import pytest

from pytest_reflexion import gate
from pytest_reflexion.collect import copies
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import Observation
from pytest_reflexion.settings import Settings
from tests.run.helpers import change_in


@pytest.mark.parametrize(
    ("path", "built", "fires"),
    [
        ("calc/_fast.c", -5, True),
        ("rust/lib.rs", -5, True),
        ("calc/_fast.c", +5, False),
        ("tests/sample.c", -5, False),
        ("calc/notes.txt", -5, False),
    ],
)
def test_an_edit_and_a_build_so_many_seconds_later(project, path, built, fires):
    project.begin({".gitignore": "*.so", "calc/_fast.so": ""}).write({path: "edited"})
    extension = project.root / "calc/_fast.so"
    os.utime(extension, (0, (project.root / path).stat().st_mtime + built))
    change, run = change_in(project), Observation(modules={"calc/_fast.so": str(extension)})
    evidence = Evidence(change, Settings(), run, unbuilt=copies.unbuilt(change, run))
    assert ("stale-build" in [flag.rule for flag in gate.flags_of(evidence)]) is fires
