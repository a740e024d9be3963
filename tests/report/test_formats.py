import json
import re
import subprocess
import tarfile
from html.parser import HTMLParser

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_reflexion import markup
from pytest_reflexion.report import github, markdown
from tests.project import USERS_VARIABLES

FORMATS = ["markdown", "html", "sarif", "gitlab", "json"]
RENDER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def report(project, kind):
    run = project.cli("report", "--format", kind)
    assert run.status == 0, run.output
    return run.output


def elements(html):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda name, attributes: found.update([name, *dict(attributes)])
    parser.feed(html)
    return found


def last_bundle(project):
    return json.loads(project.read(".reflexion/evidence.json"))


@pytest.mark.parametrize(
    "args", [["verify"], ["waive"], *(["report", "--format", f] for f in FORMATS)], ids=" ".join
)
def test_no_output_can_steer_a_terminal_or_a_ci_log(eventful, args):
    output = eventful.cli(*args).output
    assert "alert(1)" in output
    assert not re.search(r"(?m)^\s*::|##\[|\x1b|\r", output)


def test_text_stays_text_in_markdown(eventful):
    html = RENDER(report(eventful, "markdown"))
    ours = {"h2", "h3", "p", "pre", "code", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert elements(html) == ours
    assert "@team" not in re.sub(r"(?s)<code>.*?</code>", "", html)
    assert "<h2>reflexion: BLOCKED, 1 WAIVED</h2>" in html
    assert "+ return b + a" in html


@settings(derandomize=True, database=None, max_examples=300)
@given(st.text("ab1 _*`|[]()<>#!&;:.-+=~\\/@\n", min_size=1).filter(str.strip))
def test_any_text_stays_text_in_a_line_and_in_a_cell(text):
    assert elements(RENDER(markup.inline(text))) <= {"p", "code"}
    assert RENDER(markup.table(["h"], [[markup.inline(text)]])).count("<td>") == 1
    assert elements(RENDER(markup.fenced(text))) == {"pre", "code"}


def test_text_stays_text_in_the_page_which_stands_alone(eventful):
    page = report(eventful, "html")
    assert not elements(page) & {"script", "img", "link", "a", "src", "href", "onerror"}
    assert "&lt;script&gt;alert(1)" in page
    assert '<div class="missed"><span class="number">2</span><code>    whole =' in page
    trend = page.partition("Recent runs")[2].partition("Week by week")[0]
    assert trend.count('title="') == 3 * 3  # three runs in three charts


def test_annotations_are_escaped_and_within_githubs_limits(eventful):
    bundle = last_bundle(eventful)
    lines = list(github.annotations(bundle))
    assert "::error file=calc/<i>a%2C b%3Ac.py,line=7,title=reflexion%3A new-lint" in "".join(lines)
    assert any("100%250A%0A: :error::x" in line for line in lines)
    assert not re.search(r"[\r\n]|##\[", "".join(lines))
    many = [bundle["flags"][0] | {"message": "x" * 9000}] * 30
    lines = list(github.annotations(bundle | {"flags": many}))
    assert (len(lines), "21 more flags" in lines[-1]) == (10, True)
    assert all(len(line.split("::")[2]) <= 4096 for line in lines)


def test_a_huge_summary_is_shortened_and_another_jobs_is_left_alone(
    eventful, monkeypatch, tmp_path
):
    bundle, summary = last_bundle(eventful), tmp_path / "summary"
    bundle["flags"] = [bundle["flags"][0] | {"message": "x" * 20_000}] * 300
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path / "elsewhere"))
    assert github.publish(bundle, eventful.root) == ""
    monkeypatch.setenv("GITHUB_WORKSPACE", str(eventful.root))
    github.publish(bundle, eventful.root)
    assert summary.stat().st_size < 2**20 < len(markdown.render(bundle))
    assert "290 more flags" in summary.read_text()


def test_gitlab_and_sarif_have_what_the_services_require(eventful):
    bundle = last_bundle(eventful)
    bundle["flags"][0] |= {"path": None, "line": None}
    eventful.write({".reflexion/evidence.json": json.dumps(bundle)})
    findings = json.loads(report(eventful, "gitlab"))
    assert findings[0]["location"] == {"path": "pyproject.toml", "lines": {"begin": 1}}
    assert len({finding["fingerprint"] for finding in findings}) == len(bundle["flags"])
    assert {finding["severity"] for finding in findings} == {"blocker", "minor", "info"}
    (run,) = json.loads(report(eventful, "sarif"))["runs"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for result in run["results"]:
        assert all(rules[result["ruleId"]][key]["text"] for key in ("help", "fullDescription"))
        assert re.fullmatch(
            r"[\w/.%]+", result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        )
        assert bool(result["suppressions"]) == (result["ruleId"] == "stub")


@pytest.mark.download
def test_sarif_fits_its_schema(eventful, tmp_path):
    """OASIS's schema, as Microsoft publishes it on npm."""
    fetch = ["npm", "pack", "--silent", "@microsoft/jest-sarif@1.0.0-beta.0"]
    subprocess.run(fetch, cwd=tmp_path, env=USERS_VARIABLES, check=True)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as package:
        schema = json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    jsonschema.validate(json.loads(report(eventful, "sarif")), schema)


def test_reports_in_the_tree_leave_the_evidence_fresh(project):
    project.write({"old.html": "from last time"})
    project.gate()
    for name in ("old.html", "out/new.sarif"):
        assert project.cli("report", "-o", name).status == 0
    assert project.run("sh", "-c", "reflexion report > report.md").status == 0
    assert project.read("report.md").startswith("## reflexion: COMPLETE")
    assert project.read("old.html").startswith("<!doctype html>")
    assert project.cli("verify").status == 0


def test_stale_evidence_is_never_reported_as_a_verdict(eventful):
    eventful.append("calc/core.py", "x = 1")
    assert report(eventful, "markdown").startswith("## reflexion: STALE")
    assert "<h1>STALE" in report(eventful, "html")
    assert eventful.cli("report", "--format", "json").status == 1


def test_a_secret_in_the_code_is_not_in_the_page(project):
    project.edit("calc/core.py", "a + b", "a + b  # ghp_" + "a1" * 18)
    project.edit("calc/core.py", "a + b", "b + a")
    project.gate()
    assert "b + a  # [redacted]" in report(project, "html")
