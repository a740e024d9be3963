"""What holds for a monorepo as a whole, though each member has a run of its own."""

import os

import pytest

from tests.project import CALC
from tests.run.helpers import POINTS, TEST_POINTS


@pytest.fixture
def pair(empty):
    """The change reaches both."""
    empty.begin({f"{m}/{path}": text for m in ("api", "web") for path, text in CALC.items()})
    for member in ("api", "web"):
        empty.edit(f"{member}/calc/core.py", "a + b", "b + a")
    return empty


@pytest.mark.parametrize("home", ["api", "web"])
def test_any_members_test_meets_a_requirement(pair, home):
    pair.cli("begin", "Add points", "--complexity=medium", "--require", "There are points")
    pair.write({f"{home}/calc/loyalty.py": POINTS, f"{home}/tests/test_loyalty.py": TEST_POINTS})
    pair.cli("verify", "--run").assert_blocked("requirement-unmet")
    pair.cli("amend", "--test", "R1", "test_points")
    run = pair.cli("done")
    assert run.status == 0, run.output
    assert f"{home}/tests/test_loyalty.py::test_points passes" in run.output.replace("\\", "")
    assert pair.cli("verify").status == 0


def test_a_new_requirement_is_not_met_by_earlier_runs(pair):
    pair.cli("begin", "Swap the terms")
    pair.cli("verify", "--run").assert_complete()
    pair.cli("amend", "--require", "There are points")
    run = pair.gate("--reflexion-in-turn", cwd="api")
    assert (run.rules, run.warnings) == ([], ["requirement-unmet"])
    pair.cli("verify", "--run").assert_blocked("requirement-unmet")


def test_a_claim_may_count_one_member_or_all(pair):
    pair.cli("verify", "--run").assert_complete()
    assert [pair.cli("claim", f"All {n} tests pass.").status for n in (2, 3, 4)] == [0, 1, 0]


def test_required_tests_at_the_top_are_their_own_members_to_run(empty):
    files = {f"{m}/{path}": text for m in ("api", "web") for path, text in CALC.items()}
    files = {path: text.partition("[tool.reflexion]")[0] for path, text in files.items()}
    empty.begin(files | {"pyproject.toml": "[tool.reflexion]\nrequired_tests = ['web/tests']\n"})
    empty.gate(cwd="api").assert_complete()
    empty.gate(cwd="web").assert_complete()
    empty.append("web/tests/test_core.py", "import pytest\n@pytest.mark.skip\ndef test_it(): ...")
    empty.gate(cwd="web").assert_blocked("required-skipped")


def test_the_last_run_does_not_hide_an_earlier_members_waiver(pair):
    pair.edit("api/tests/test_core.py", "def test_add", "def _add")
    pair.cli("verify", "--run").assert_blocked("test-gone")
    pair.cli("waive", "--all", "--reason", "no more sums")
    assert "COMPLETE, 1 WAIVED" in pair.cli("verify", "--run").output


def test_a_run_at_the_top_that_cannot_collect_is_not_the_last_word(pair):
    assert "collection-error" in pair.gate().rules
    pair.cli("verify", "--run").assert_complete()


def test_going_on_to_the_next_member_is_no_drift(pair):
    pair.edit("web/calc/core.py", "b + a", "a - b")
    run = pair.cli("verify", "--run")
    run.assert_blocked("test-failed")
    assert run.hints("diagnosis") == []


def test_each_member_covers_its_own_files(pair):
    pair.write({"api/calc/loyalty.py": POINTS})
    pair.gate(cwd="web").assert_complete()
    pair.cli("verify", "--run").assert_blocked("changed-coverage")
    pair.write({"api/tests/test_loyalty.py": TEST_POINTS})
    pair.cli("verify", "--run").assert_complete()


@pytest.mark.parametrize("user", ["api", "web"])
def test_any_member_covers_code_that_is_no_members(pair, user):
    pair.write({"shared/loyalty.py": POINTS})
    pair.cli("verify", "--run").assert_blocked("changed-coverage")
    test = TEST_POINTS.replace("from calc.loyalty", "from shared.loyalty")
    pair.write({f"{user}/tests/test_loyalty.py": test})
    pair.cli("verify", "--run", env={"PYTHONPATH": pair.root}).assert_complete()


def test_a_member_that_runs_alone_leaves_nothing_to_the_others(pair):
    pair.write({"shared/loyalty.py": POINTS})
    pair.write({"web/tests/test_loyalty.py": TEST_POINTS.replace("from calc", "from shared")})
    env = {"PYTHONPATH": pair.root}
    pair.gate("-k", "add", cwd="web", env=env).assert_blocked("partial-run")
    pair.cli("verify", "--run", cwd="api", env=env).assert_blocked("changed-coverage")
    pair.cli("verify", "--run", env=env).assert_complete()


def test_a_required_test_is_not_left_to_a_member_that_never_runs(project):
    project.append("pyproject.toml", "required_tests = ['tests/db']")
    project.edit("pyproject.toml", '["."]', '["."]\naddopts = "--ignore=tests/db"')
    project.begin({"tests/db/pytest.ini": "", "tests/db/test_db.py": "def test_db(): ..."})
    project.gate().assert_blocked("required-skipped")


@pytest.mark.parametrize(
    ("mark", "rules"),
    [
        ("", []),
        ("@pytest.mark.skipif(True, reason='')\n", ["test-gone"]),
        ("pytest.importorskip('absent')\n", ["test-gone"]),
    ],
)
def test_a_test_may_move_to_another_member(pair, mark, rules):
    test = "def test_big():\n    assert add(70, 7) == 77\n"
    pair.begin({"api/tests/test_big.py": f"from calc.core import add\n{test}"})
    pair.git("mv", "api/tests/test_big.py", "web/tests")
    pair.edit("web/tests/test_big.py", "def test", f"import pytest\n{mark}def test")
    assert pair.cli("verify", "--run").rules == rules


@pytest.mark.parametrize(
    ("option", "rules"), [("--strict-markers", []), ("-q", ["settings-loosened"])]
)
def test_a_member_that_is_renamed_keeps_its_settings(pair, option, rules):
    pair.edit("web/pyproject.toml", '["."]', '["."]\naddopts = "--strict-markers"')
    pair.begin().git("mv", "web", "site")
    pair.edit("site/pyproject.toml", "--strict-markers", option)
    pair.write({"web/moved.py": ""})
    assert pair.cli("verify", "--run").rules == rules


@pytest.fixture
def chain(empty, mypy_seed):
    """api uses core through mid. Give the settings of api's mypy, and get a run after an edit."""

    def run(names, cwd="."):
        total = "def total() -> int:\n    return {}\n"
        code = {"core": total.format(2), "mid": "from core import total as total\n"}
        code["api"] = "import mid\n" + total.format("mid.total()")
        for member, text in code.items():
            settings = f"[tool.pytest.ini_options]\n[tool.mypy]\n{names * (member == 'api')}\n"
            test = f"import {member}\ndef test_it():\n    assert {member}.total() == 2\n"
            empty.write({f"{member}/pyproject.toml": settings, f"{member}/tests/test_it.py": test})
            package = f"{member}/src/{member}"
            empty.write({f"{package}/__init__.py": text, f"{package}/py.typed": ""})
        empty.begin().edit("core/src/core/__init__.py", "int", "float")
        installed = os.pathsep.join(str(empty.root / member / "src") for member in code)
        return empty.cli("verify", "--run", cwd=cwd, env=mypy_seed | {"PYTHONPATH": installed})

    return run


@pytest.mark.parametrize("names", ['files = ["src"]', ""], ids=["named", "guessed"])
def test_a_type_error_that_one_member_causes_in_another(chain, names):
    run = chain(names)
    run.assert_blocked("new-type-error")
    assert run.flag("new-type-error")["path"] == "api/src/api/__init__.py"


def test_a_member_needs_no_plugin_of_anothers_mypy(chain):
    chain('plugins = ["absent"]', cwd="core").assert_complete()


def test_a_fixture_may_move_into_an_installed_plugin(project, tmp_path):
    fixture = "import pytest\n@pytest.fixture\ndef two():\n    return 2\n"
    project.append("tests/test_core.py", "def test_two(two):\n    assert add(1, 1) == two\n")
    project.begin({"tests/conftest.py": fixture}).git("rm", "-q", "tests/conftest.py")
    project.write({"kit/__init__.py": "", "kit/fixtures.py": fixture})
    project.write({"../site/kit-1.dist-info/METADATA": "Name: kit\nVersion: 1\n"})
    project.write({"../site/kit-1.dist-info/entry_points.txt": "[pytest11]\nkit = kit.fixtures\n"})
    project.gate(env={"PYTHONPATH": tmp_path / "site"}).assert_complete()


def test_shared_code_is_not_left_to_a_member_that_asks_less(pair):
    pair.append("web/pyproject.toml", "min_coverage = 0")
    pair.begin().write({"shared/loyalty.py": POINTS, "api/a.md": "", "web/a.md": ""})
    pair.cli("verify", "--run").assert_blocked("changed-coverage")
