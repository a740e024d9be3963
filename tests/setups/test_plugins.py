"""Beside the plugins that people really use."""

from functools import partial

import pytest

from tests.project import CALC
from tests.setups.story import BAD, GOOD, tell

TESTS = "tests/test_core.py"
IMPORT = "import pytest\nfrom calc.core import offset\n"
CHECK = "    assert offset(3, 10) == 20\n"
download = pytest.mark.download


def begin(empty, test=None, addopts="", **files):
    empty.write(CALC | files | ({TESTS: IMPORT + test} if test else {}))
    empty.edit("pyproject.toml", "pythonpath", f"addopts = {addopts!r}\npythonpath")
    return empty.begin()


@pytest.mark.parametrize(
    ("test", "addopts"),
    [
        pytest.param(
            f"@pytest.mark.asyncio\nasync def test_offset():\n{CHECK}", "", id="pytest-asyncio"
        ),
        pytest.param(
            "@pytest.fixture\ndef anyio_backend():\n    return 'asyncio'\n"
            f"@pytest.mark.anyio\nasync def test_offset():\n{CHECK}",
            "-p no:asyncio",
            id="anyio",
        ),
        pytest.param(
            "from hypothesis import given, settings, strategies\n"
            "@settings(derandomize=True, deadline=None, max_examples=5, phases=['generate'])\n"
            "@given(strategies.integers(0, 9))\n"
            "def test_offset(n):\n    assert offset(3 + n, 10) - 10 * n == 20\n",
            "",
            id="hypothesis",
        ),
        pytest.param(None, "--reruns 1", id="pytest-rerunfailures"),
        pytest.param(None, "--cov=calc --cov-report=xml --cov-fail-under=90", id="pytest-cov"),
        pytest.param(None, "--import-mode=importlib", id="importlib"),
    ],
)
def test_with(empty, test, addopts):
    tell(begin(empty, test, addopts), empty.gate)


@download
@pytest.mark.parametrize(
    ("package", "addopts"),
    [
        ("pytest-randomly", "-p randomly"),
        ("pytest-timeout", "--timeout=60"),
        ("pytest-timeout", "--timeout=60 --timeout-method=thread"),
    ],
)
def test_with_a_downloaded(empty, install, package, addopts):
    variables = {"PYTHONPATH": install("--no-deps", package)}
    tell(begin(empty, None, addopts), partial(empty.gate, env=variables))


@download
@pytest.mark.parametrize("method", ["signal", "thread"])
def test_a_time_out_is_no_pass(empty, install, method):
    test = "import time\n@pytest.mark.timeout(0.2)\ndef test_slow():\n    time.sleep(60)\n"
    project = begin(empty, test, f"--timeout-method={method}")
    run = project.gate(env={"PYTHONPATH": install("--no-deps", "pytest-timeout")})
    assert run.status == 1
    if method == "signal":
        assert "did not answer in time" in run.hints("diagnosis")[0]
    else:  # it ends the process
        assert run.bundle is None


@download
def test_django(empty, install):
    site = {
        "settings.py": """
            SECRET_KEY = "x"
            INSTALLED_APPS = ["calc"]
            DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}
            DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
        """,
        "calc/models.py": """
            from django.db import models

            class Page(models.Model):
                number = models.IntegerField()
        """,
    }
    test = (
        "from calc.models import Page\n@pytest.mark.django_db\ndef test_offset():\n"
        "    Page.objects.create(number=3)\n"
        "    assert offset(Page.objects.get().number, 10) == 20\n"
    )
    packages = install("--no-deps", "pytest-django", "django", "asgiref", "sqlparse")
    project = begin(empty, test, "--ds=settings", **site)
    tell(project, partial(project.gate, env={"PYTHONPATH": packages}))


@download
class TestSyrupy:
    @pytest.fixture(params=["tests", "calc"], ids=["apart", "beside the source"])
    def snapshot(self, request, empty, install, monkeypatch):
        monkeypatch.setenv("PYTHONPATH", str(install("--no-deps", "syrupy")))
        test = f"{IMPORT}def test_offset(snapshot):\n    assert offset(3, 10) == snapshot\n"
        empty.write({name: text for name, text in CALC.items() if name != TESTS})
        empty.write({f"{request.param}/test_core.py": test})
        empty.pytest("--snapshot-update")
        empty.begin()
        return f"{request.param}/__snapshots__/test_core.ambr"

    def test_a_snapshot_is_a_promise(self, empty, snapshot):
        tell(empty, empty.gate, promise=(snapshot, "  20", "  30"))

    def test_updating_it_in_the_replay_too_is_no_pass(self, empty, snapshot):
        empty.edit("calc/core.py", GOOD, BAD)
        empty.pytest("--snapshot-update")
        run = empty.gate("--snapshot-update")
        run.assert_blocked("replay-inconclusive")
        assert f"the tests rewrote {snapshot}" in run.output
