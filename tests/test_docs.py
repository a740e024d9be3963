"""The docs say what the product does."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import pytest

from pytest_reflexion import settings
from pytest_reflexion.bundle import Bundle
from pytest_reflexion.rules import RULES
from tests.examples import play, steady

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCHEMA = json.loads((ROOT / "docs/evidence.schema.json").read_bytes())


def first_column(page):
    return re.findall(r"(?m)^\| `(\w[\w-]*)` \|", (ROOT / "docs" / page).read_text("utf-8"))


def test_the_tour_runs_and_the_readme_quotes_it(empty):
    tour = empty.run(sys.executable, ROOT / "examples/tour.py", env={"COLUMNS": 80})
    assert tour.status == 0, tour.output

    quoted = re.findall(r"```text\n(.*?)```", PAGES[0].read_text("utf-8"), re.S)
    assert len(quoted) == 2
    for block in quoted:
        assert steady(block) in steady(tour.output)
    assert "reflexion: COMPLETE" in tour.output


def test_the_worked_example_of_a_task(empty):
    steps = list(play((ROOT / "docs/tasks.md").read_text("utf-8"), empty))
    for command, shown, real in steps:
        assert steady(shown) == steady(real), command
    assert steps[0][2].startswith("reflexion: STOP")
    assert steps[-1][2].startswith("## COMPLETE")


def test_every_rule_has_a_row():
    assert first_column("rules.md") == list(RULES)


def test_every_setting_has_a_row():
    assert first_column("settings.md") == settings.KEYS


def test_the_published_schema_is_the_models():
    assert Bundle.model_json_schema() == SCHEMA


def test_a_bundle_fits_the_published_schema(project):
    project.edit("calc/core.py", "a + b", "a - c")
    run = project.gate()
    assert run.rules == ["test-failed", "new-lint"]
    jsonschema.validate(run.bundle, SCHEMA)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
