from pathlib import Path

import pytest

from pytest_reflexion import rules
from pytest_reflexion.rules import RULES


def test_every_module_of_a_rule_is_listed():
    modules = {file.stem for file in Path(rules.__file__).parent.glob("[a-z]*.py")} - {"rule"}
    assert modules == {rule.detect.__module__.rpartition(".")[2] for rule in RULES.values()}


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_every_page_says_what_why_how_it_looks_and_the_repair(rule):
    paragraphs = rule.page.strip().split("\n\n")
    assert len(paragraphs) == 4, "a page has four paragraphs: what, why, an example, the repair"
    what, why, example, repair = paragraphs
    assert what.endswith(".")
    assert example.startswith("    ")
    assert not why.startswith(" ")
    assert not repair.startswith(" ")


def test_a_page_ends_with_what_the_last_run_saw(project):
    project.append("calc/core.py", "def later():\n    raise NotImplementedError\n")
    flag = project.gate().flag("stub")
    for name in ("stub", flag["id"]):
        page = project.cli("explain", name).output
        assert page.startswith("stub: blocks, unless it is waived")
        assert f"calc/core.py:9  stub [{flag['id']}]" in page


def test_the_list_and_a_misspelling(empty):
    assert all(rule in empty.cli("explain").output for rule in ("stub", "todo"))
    assert "Did you mean 'promise-broken'" in empty.cli("explain", "promise-broke").output
