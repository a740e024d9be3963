"""The docs say what the product does."""

import json
import re
import shlex
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest

from pytest_reflexion import settings
from pytest_reflexion.bundle import Bundle
from pytest_reflexion.cli.parser import build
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


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "\n$ " in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_examples_give_what_they_show(empty, page):
    steps = list(play(page.read_text("utf-8"), empty))
    assert len(steps) == page.read_text("utf-8").count("\n$ ")
    for command, shown, real in steps:
        assert steady(shown) == steady(real), command


def test_every_other_command_and_setting_that_is_shown_is_accepted():
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    blocks = "".join(re.findall(r"(?s)```console\n(.*?)```", manual))
    commands = re.findall(r"(?m)^reflexion (\w.*)", blocks)
    assert commands
    for command in commands:
        assert build().parse_args(shlex.split(command, comments=True)).action
    (example,) = re.findall(r"(?s)```toml\n(.*?)```", manual)
    assert settings.parse(tomllib.loads(example)["tool"]["reflexion"], "") != settings.Settings()


def test_every_rule_has_a_row():
    assert sorted(first_column("rules.md")) == sorted(RULES)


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
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / (name or page.name)
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
        assert anchor in ["", *(heading.lower().replace(" ", "-") for heading in headings)], name
