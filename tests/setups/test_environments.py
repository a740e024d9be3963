"""Installed as users install it: other Pythons, old versions, tox and uv."""

import re
import sys
import tomllib
from functools import partial
from pathlib import Path

import pytest

from tests.project import CALC, USERS_VARIABLES, Project
from tests.setups.story import measure_a_child, tell

ROOT = Path(__file__).parent.parent.parent
UV = (sys.executable, "-m", "uv", "--quiet")
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
PACKAGE = """
    [build-system]
    requires = ["hatchling"]
    build-backend = "hatchling.build"

    [project]
    name = "{name}"
    version = "1"
    requires-python = ">=3.11"
    dependencies = {needs}

    [tool.reflexion]
    types = false
"""


@pytest.fixture(autouse=True)
def online(monkeypatch, untraced):
    """The user's index, caches and Pythons, which the other tests must do without."""
    monkeypatch.setenv("HOME", USERS_VARIABLES.get("HOME", ""))


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = Project(tmp_path_factory.mktemp("wheel"))
    built = folder.run(*UV, "build", "--wheel", "--out-dir=.", ROOT, env=USERS_VARIABLES)
    assert built.status == 0, built.output
    return next(folder.root.glob("*.whl"))


def lowest():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needs = project["dependencies"] + project["optional-dependencies"]["llm"]
    return [re.sub(">=", "==", need) for need in needs]


def other(python, *pins):
    return pytest.param(python, pins, id=" ".join([python, *pins]), marks=pytest.mark.pythons)


@pytest.mark.parametrize(
    ("python", "pins"),
    [
        pytest.param(sys.executable, lowest(), id="lowest", marks=pytest.mark.download),
        other("3.11", "pytest==8.*"),
        other("3.12", "pytest==8.*"),
        other("3.12", "pytest==9.*"),
        other("3.13", "pytest==9.*"),
        other("3.14", "pytest==8.*"),
        other("3.14", "pytest==9.*"),
    ],
)
def test_versions(project, tmp_path, wheel, python, pins):
    home = tmp_path / "environment"
    install = ("pip", "install", "--python", home, wheel, *pins)
    for command in (("venv", "--python", python, home), install):
        done = project.run(*UV, *command)
        assert done.status == 0, done.output
    gate = partial(project.run, home / SCRIPTS / "pytest", "--reflexion")
    tell(project, gate)

    project.git("checkout", ".")
    measure_a_child(project, gate)
    project.edit("pyproject.toml", "types = false", "")
    project.write({"calc/names.py": "def name() -> str:\n    return 1\n\n\nmissing\n"})
    assert gate().rules[:2] == ["new-lint", "new-type-error"]
    for command in (("report", "--format=html"), ("stats",), ("memory", "share", "--all")):
        done = project.run(home / SCRIPTS / "reflexion", *command)
        assert done.status == 0, done.output


def in_src(folder, name, needs=()):
    files = {re.sub("^calc/", f"src/{name}/", path): text for path, text in CALC.items()}
    files["pyproject.toml"] = PACKAGE.format(name=name, needs=list(needs))
    return {folder + path: text.replace("calc.", f"{name}.") for path, text in files.items()}


@pytest.mark.download
def test_tox_with_an_installed_copy(empty, install, wheel):
    tox = f"""
        [testenv]
        runner = uv-venv-runner
        package = wheel
        deps = {wheel}
        set_env = PYTHONDONTWRITEBYTECODE = 1
        commands = pytest --reflexion
    """
    empty.begin(in_src("", "calc") | {"tox.ini": tox})
    variables = {"PYTHONPATH": install("--no-compile", "tox", "tox-uv-bare")}
    gate = partial(empty.run, sys.executable, "-m", "tox", "-e", "py", env=variables)
    tell(empty, gate, core="src/calc/core.py")


@pytest.mark.download
@pytest.mark.parametrize("start", [".", "packages/calc"])
def test_a_uv_workspace(empty, wheel, start):
    top = f"""
        [dependency-groups]
        dev = ["pytest-reflexion @ {wheel.as_uri()}"]

        [tool.uv.workspace]
        members = ["packages/*"]

        [tool.uv.sources]
        calc = {{ workspace = true }}

        [tool.reflexion]
        types = false
    """
    empty.write(in_src("packages/calc/", "calc") | {"pyproject.toml": top})
    empty.write(
        {
            "packages/shop/pyproject.toml": PACKAGE.format(name="shop", needs=["calc"]),
            "packages/shop/src/shop/__init__.py": "from calc.core import add as total\n",
            "packages/shop/tests/test_shop.py": "import shop\n"
            "def test_total():\n    assert shop.total(4, 5) == 9\n",
        }
    )
    synced = empty.run(*UV, "sync", "--all-packages", "--python", sys.executable)
    assert synced.status == 0, synced.output
    gate = partial(empty.begin().run, *UV, "run", "--no-sync", "pytest", "--reflexion", cwd=start)
    promise = ("packages/calc/tests/test_core.py", "== 20", "== 30")
    tell(empty, gate, core="packages/calc/src/calc/core.py", promise=promise)
