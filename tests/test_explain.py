import pytest

from pytest_reflexion.rules import RULES


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_every_page_says_what_why_how_it_looks_and_the_repair(rule):
    what, why, example, repair = rule.page.strip().split("\n\n")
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
