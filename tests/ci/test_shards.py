import json
import shutil

import pytest

from tests.project import CALC, Project
from tests.run.helpers import POINTS, TEST_POINTS, break_add, said

LOYALTY = {"calc/loyalty.py": POINTS, "tests/test_loyalty.py": TEST_POINTS}


def part(project, name, *args, **options):
    return project.pytest(f"--reflexion-shard=parts/{name}.json", *args, **options)


def merge(project, *args):
    return project.cli("merge", *sorted((project.root / "parts").glob("*.json")), *args)


def test_parts_from_other_checkouts_give_what_one_run_gives(project, tmp_path):
    project.write(LOYALTY)
    project.edit("tests/test_core.py", "add(2, 3) == 5", "add(3, 3) == 6")
    project.commit()
    for name, args in {"a": ["tests/test_loyalty.py"], "b": ["-k", "not points"]}.items():
        runner = Project(tmp_path / name)
        runner.git("clone", "-q", "--depth=1", project.root.as_uri(), ".")
        assert part(runner, name, *args, f"--junitxml=parts/{name}.xml").status == 0
        assert str(runner.root) not in runner.read(f"parts/{name}.json")
        shutil.copytree(runner.root / "parts", project.root / "parts", dirs_exist_ok=True)
    merged = merge(project, "--parts", "2")
    merged.assert_complete()
    assert "3 passed, from 2 parts; 1 replayed" in merged.output
    assert project.cli("verify").status == 0
    shutil.rmtree(project.root / "parts")
    whole = project.gate()
    for key in ("coverage", "flags", "change"):
        assert merged.bundle[key] == whole.bundle[key]


def test_what_no_part_ran_blocks_and_so_do_too_few_parts(project):
    project.write(LOYALTY)
    part(project, "a", "tests/test_core.py")
    shutil.copy(project.root / "parts/a.json", project.root / "parts/copy.json")
    assert merge(project).flag("partial-run")["message"] == "the parts left out 1 test: test_points"
    merge(project, "--parts", "2").assert_blocked("part-missing")


def test_a_failure_in_any_part_blocks_and_a_line_or_test_run_anywhere_counts(project):
    project.write(LOYALTY)
    project.write({"tests/conftest.py": "import os\n"})
    project.edit("tests/test_loyalty.py", "def test_points():", ONLY_ON_B)
    for name in "ab":
        part(project, name, env={"PLATFORM": name})
    merged = merge(project)
    merged.assert_complete()
    assert (merged.bundle["tests"]["counts"], merged.warnings) == ({"passed": 3}, [])
    assert part(project, "c", env={"PLATFORM": "c"}).status == 1
    merge(project).assert_blocked("test-failed")


ONLY_ON_B = """def test_points():
    import os

    import pytest

    if os.environ["PLATFORM"] == "a":
        pytest.skip("not here")
    assert os.environ["PLATFORM"] == "b\""""


def test_a_part_from_another_tree_blocks(project):
    part(project, "a")
    for path in ("calc/core.py", "calc/rates.json"):
        project.write({path: "# edited"})
        merge(project).assert_blocked("foreign-part")
        project.git("checkout", ".")


def test_the_base_is_replayed_at_the_merge(project):
    break_add(project)
    project.edit("tests/test_core.py", "== 5", "== -1")
    assert part(project, "a", "--reflexion").status == 0
    assert part(project, "empty", "-k", "nothing").status == 5
    merge(project).assert_blocked("promise-broken")


def test_a_run_that_dies_leaves_no_part_and_a_typo_costs_no_file(project):
    part(project, "a")
    project.write({"conftest.py": "import os\nos._exit(0)"})
    part(project, "a")
    assert "cannot read the part" in project.cli("merge", "parts/a.json").output
    assert "is not a part" in said(project.pytest("--reflexion-shard", "tests/test_core.py"))
    assert "test_add" in project.read("tests/test_core.py")


def test_a_part_outside_the_repository_can_be_written_twice(project, tmp_path):
    for _ in range(2):
        assert project.pytest("--reflexion-shard", tmp_path / "a.json").status == 0
    project.cli("merge", tmp_path / "a.json").assert_complete()


def test_addopts_cannot_turn_the_gate_into_a_part(project):
    project.edit("pyproject.toml", "pythonpath", 'addopts = "--reflexion-shard=a.json"\npythonpath')
    project.append("calc/core.py", "def later():\n    raise NotImplementedError\n")
    assert "stub" in project.gate().rules


@pytest.fixture(scope="module")
def sound_part(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("part"))
    project.write(CALC)
    part(project, "a")
    return json.loads(project.read("parts/a.json"))


@pytest.mark.parametrize(
    "damage",
    [{"reflexion_shard": 2}, {"project": "../x"}, {"import_path": ["/x"]}, {"run": []}, "{", "[]"],
    ids=str,
)
def test_a_damaged_part_is_named(project, sound_part, damage):
    text = damage if isinstance(damage, str) else json.dumps(sound_part | damage)
    project.write({"parts/a.json": text})
    run = merge(project)
    assert (run.status, "a.json is not a part" in run.output, run.bundle) == (1, True, None)


def test_ids_that_differ_in_each_part_are_counted_once(project):
    test = "@pytest.mark.parametrize('n', [os.getpid()])\ndef test_id(n):\n    assert n > 0\n"
    project.write({"tests/test_ids.py": f"import os\nimport pytest\n{test}"})
    part(project, "a", "-k", "test_id")
    part(project, "b", "-k", "not test_id")
    merged = merge(project)
    merged.assert_complete()
    assert merged.bundle["tests"]["counts"] == {"passed": 3}
