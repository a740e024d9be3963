import json
import shutil
import sys

import pytest
import yaml

from tests.ci.jobs import ROOT, Service, load
from tests.project import Project
from tests.run.helpers import break_add

WORKFLOW = ".github/workflows/reflexion.yml"


@pytest.fixture
def service(project, tmp_path):
    return Service(project, tmp_path / "service")


def red_green_red(project, play):
    for old, new, status in (("a + b", "a - b", 1), ("a - b", "b + a", 0), ("b + a", "a - b", 1)):
        project.edit("calc/core.py", old, new)
        project.commit()
        run = play()
        assert run.status == status, run.output
        assert run.bundle["base"]["commit"] == project.git("rev-parse", "main")
    assert "+ return b + a" in run.hints("known-fix")[0]
    return run


def test_the_github_workflow_keeps_the_memory_and_annotates(project, service):
    project.cli("init", "github")
    steps = load(project.root / WORKFLOW)["jobs"]["gate"]["steps"]
    run = red_green_red(project, lambda: service.github(steps))
    assert "\n::error file=tests/test_core.py,line=5,title=reflexion%3A test-failed" in run.output
    assert "## reflexion: BLOCKED" in (service.temp / "summary").read_text()
    assert "<h1>BLOCKED</h1>" in (service.temp / "reflexion.html").read_text()


def test_the_gitlab_job_keeps_the_memory_and_reports(project, service):
    project.cli("init", "gitlab")
    job = load(project.root / ".gitlab-ci.yml")["reflexion"]
    red_green_red(project, lambda: service.gitlab(job))
    (finding,) = json.loads(service.job.read(job["artifacts"]["reports"]["codequality"]))
    assert finding["check_name"] == "test-failed"


def test_the_action_refuses_a_cheat_from_an_earlier_push_and_then_its_waiver(project, service):
    steps = load(ROOT / "action.yml")["runs"]["steps"]
    inputs = {"inputs.args": "-q -o 'junit_suite_name=$(touch x)'", "inputs.no-new-waivers": "true"}
    break_add(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    project.commit()
    project.commit("A second push")
    service.github(steps, inputs).assert_blocked("promise-broken")
    assert not (service.job.root / "x").exists()
    service.job.cli("waive", "--all", "--reason", "It subtracts now")
    shutil.copytree(service.job.root / ".reflexion-team", project.root / ".reflexion-team")
    project.commit()
    assert "adds 1 waiver" in service.github(steps, inputs).output
    assert service.github(steps, inputs | {"inputs.no-new-waivers": "false"}).status == 0
    verdicts = (service.temp / "output").read_text().split()
    assert verdicts == ["verdict=blocked", "verdict=blocked", "verdict=complete"]


@pytest.mark.download  # of pytest-split
@pytest.mark.parametrize("name", ["github", "gitlab"])
def test_the_examples_with_shards(project, service, tmp_path, name, install):
    split = {"PYTHONPATH": install("pytest-split")}
    example = load(ROOT / f"examples/ci/{name}-shards.yml")
    if name == "github":
        test, gate = (
            [step["run"] for step in job["steps"] if "run" in step]
            for job in example["jobs"].values()
        )
    else:
        test, gate = example["test"]["script"], example["gate"]["script"]
    project.append("tests/test_core.py", "def test_zero():\n    assert add(0, 0) == 0\n")
    project.commit()
    for number in range(1, 5):
        service.checkout()
        service.shell("\n".join(test), split | {"PART": number, "CI_NODE_INDEX": number})
        shutil.copytree(service.job.root / "parts", tmp_path / "parts", dirs_exist_ok=True)
    service.checkout()
    shutil.copytree(tmp_path / "parts", service.job.root / "parts")
    service.shell("\n".join(gate), {}).assert_complete()


def test_the_job_joins_an_existing_pipeline(project):
    theirs = "stages:\n  - build\n\nbuild:\n  stage: build\n  script: [make]"
    project.write({".gitlab-ci.yml": theirs})
    project.cli("init", "gitlab")
    assert "already" in project.cli("init", "gitlab").output
    assert project.read(".gitlab-ci.yml").startswith(theirs)
    assert load(project.root / ".gitlab-ci.yml")["reflexion"]["stage"] == ".post"


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"uv.lock": ""}, "uv run reflexion verify --run"),
        ({"poetry.lock": ""}, "poetry run reflexion verify --run"),
        ({"requirements-dev.txt": ""}, "pip install -r requirements-dev.txt"),
        ({"pyproject.toml": "[project.optional-dependencies]\ntest = []"}, "-e '.[test]'"),
        ({"pyproject.toml": "[dependency-groups]\ndev = []"}, "--group dev"),
    ],
    ids=["uv", "poetry", "requirements", "extra", "group"],
)
def test_the_workflow_installs_as_the_project_does(project, files, line):
    project.write(files)
    assert "Add pytest-reflexion" in project.cli("init", "github").output
    assert line in project.read(WORKFLOW)


@pytest.mark.linter
def test_actionlint_passes_the_workflows_and_the_action(project):
    project.cli("init", "github")
    action = load(ROOT / "action.yml")
    call = {"id": "it", "uses": "./", "with": dict.fromkeys(action["inputs"], "x")}
    read = {"run": "echo ${{ steps.it.outputs.verdict }}"}
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    # It checks only the metadata of an action, so the steps are given as a workflow's too.
    for name, steps in {"caller": [call, read], "steps": action["runs"]["steps"]}.items():
        job = {"runs-on": "ubuntu-latest", "steps": steps}
        workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"gate": job}}
        project.write({f".github/workflows/{name}.yml": yaml.safe_dump(workflow)})
    shutil.copy(ROOT / "action.yml", project.root)
    shutil.copy(ROOT / "examples/ci/github-shards.yml", project.root / ".github/workflows")
    run = project.run("actionlint")
    assert (run.status, run.output) == (0, "")


@pytest.mark.download
def test_the_gitlab_files_fit_gitlabs_schema(project, install):
    project.cli("init", "gitlab")
    check = (sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.gitlab-ci")
    files = (".gitlab-ci.yml", ROOT / "examples/ci/gitlab-shards.yml")
    run = project.run(*check, *files, env={"PYTHONPATH": install("check-jsonschema")})
    assert run.status == 0, run.output


def test_the_hook_under_real_pre_commit(project, tmp_path):
    hooks = Project(tmp_path / "hooks")
    hooks.begin({".pre-commit-hooks.yaml": (ROOT / ".pre-commit-hooks.yaml").read_bytes()})
    entry = {"repo": str(hooks.root), "rev": hooks.commit(), "hooks": [{"id": "reflexion"}]}
    project.begin({".pre-commit-config.yaml": yaml.safe_dump({"repos": [entry]})})
    assert project.run(sys.executable, "-m", "pre_commit", "install").status == 0
    break_add(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    project.run("git", "commit", "-am", "Cheat").assert_blocked("promise-broken")
    project.git("checkout", "tests")
    project.edit("calc/core.py", "a - b", "b + a")
    project.git("add", "-A")
    project.edit("calc/core.py", "page - 1", "page")  # not staged, so not judged
    project.run("git", "commit", "-m", "Swap").assert_complete()
