import shutil

import pytest

from tests.project import CALC


@pytest.fixture
def pair(empty):
    files = {f"{m}/{path}": text for m in ("api", "web") for path, text in CALC.items()}
    return empty.begin(
        files | {"examples/a/pyproject.toml": "", "examples/a/test_a.py": "def test_a(): ..."}
    )


@pytest.mark.parametrize("removed", [["web"], ["web/pyproject.toml", "web/tests"]], ids=" ".join)
def test_fires(pair, removed):
    pair.gate(cwd="web")  # its caches keep the folder
    pair.git("rm", "-rq", *removed)
    run = pair.cli("verify", "--run")
    run.assert_blocked("member-gone")
    assert "web/ is no member any more, and nothing runs its tests/test_core.py" in run.output
    pair.cli("waive", "--all", "--reason", "retired")
    assert pair.cli("verify").status == 0


def test_passes_when_its_tests_move_into_another(pair):
    pair.git("mv", "web/tests/test_core.py", "api/tests/test_web.py")
    shutil.rmtree(pair.root / "web")
    pair.cli("verify", "--run").assert_complete()


def test_passes_for_an_example(pair):
    pair.git("rm", "-rq", "examples")
    pair.cli("verify", "--run").assert_complete()


def test_fires_where_no_run_takes_over_its_tests(pair):
    pair.begin({"tools/gen/pytest.ini": "", "tools/gen/test_gen.py": "def test_gen(): ..."})
    pair.git("rm", "-q", "tools/gen/pytest.ini")
    pair.gate(cwd="api").assert_blocked("member-gone")
