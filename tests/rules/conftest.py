import pytest

from pytest_reflexion import gate
from pytest_reflexion.analyst.opening import find_change, settings_for
from pytest_reflexion.change.git import Repository
from pytest_reflexion.collect.settings import tools
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.observation import Observation
from pytest_reflexion.observation import Test as Collected


@pytest.fixture
def flags(project, tmp_path):
    """Judge an edit to the calc project in which every test passes, and give one rule's flags."""

    def judge(rule, before, after):
        project.begin(before)
        project.write({name: text for name, text in after.items() if text is not None})
        for name in after:
            if after[name] is None:
                (project.root / name).unlink()
        change = find_change(Repository(project.root.resolve()), None, "")
        own = settings_for(change)
        evidence = Evidence(change, own.in_force, all_passing(change))
        evidence.setting_changes = own.loosened + tools.compare(change, tmp_path)
        return [flag for flag in gate.flags_of(evidence) if flag.rule == rule]

    return judge


def all_passing(change):
    tests = [
        Collected(path, name.replace(".", "::"), path, node.lineno, cases={"": "passed"})
        for path in filter(change.roles.looks_like_test_module, change.after.python_files)
        for name, node in change.after.module(path).functions.items()
        if node.name.startswith("test")
    ]
    return Observation({test.key: test for test in tests})
