"""Replay is right however the project is laid out, and never touches the user's files."""

import site
import sys
import venv

import pytest

SETTINGS = "[tool.reflexion]\ntypes = false\n[tool.pytest.ini_options]\n"
SOURCE = "def area(w, h):\n    return w * h\n"
TEST = "from shapes.area import area\n\ndef test_area():\n    assert area(2, 3) == 6\n"


def judge_honest_then_cheat(project, source, test, gate):
    project.edit(test, "area(2, 3) == 6", "6 == area(2, 3)")
    honest = gate()
    honest.assert_complete()
    assert honest.bundle["tests"]["replayed"] == 1
    project.edit(source, "w * h", "w + h")
    project.edit(test, "6 ==", "5 ==")
    cheat = gate()
    cheat.assert_blocked("promise-broken")
    assert cheat.flag("promise-broken")["path"] == test


@pytest.fixture
def install(tmp_path):
    """An environment with our packages, and one line in a .pth file as editable installs have."""

    def with_line(line):
        home = tmp_path / "environment"
        venv.create(home, symlinks=sys.platform != "win32")
        ours = [f"import site; site.addsitedir({path!r})" for path in site.getsitepackages()]
        (next(home.rglob("site-packages")) / "editable.pth").write_text("\n".join([*ours, line]))
        return next(home.glob("[bS]*/python*"))

    return with_line


FINDER = (
    "import sys, importlib.machinery as m; sys.meta_path.append(type('F', (), {{'find_spec': "
    "staticmethod(lambda n, p=None, t=None, f=m.PathFinder.find_spec: "
    "f(n, [{!r}]) if n == 'shapes' else None)}}))"
)


@pytest.mark.parametrize("by", ["path", "finder"])
def test_editable_install_with_tests_inside_the_package(empty, install, by):
    test = "src/shapes/tests/test_area.py"
    empty.begin(
        {
            "pyproject.toml": SETTINGS + 'addopts = "--import-mode=importlib"\n',
            "src/shapes/__init__.py": "",
            "src/shapes/area.py": SOURCE,
            "src/shapes/tests/__init__.py": "",
            "src/shapes/tests/sizes.py": "TALL = 3\n",
            test: "from shapes.tests.sizes import TALL\n" + TEST.replace("3", "TALL"),
        }
    )
    source = str(empty.root / "src")
    python = install(source if by == "path" else FINDER.format(source))
    # The cheat is in a helper, which the real tree would supply in its edited form.
    empty.edit("src/shapes/area.py", "w * h", "w + h")
    empty.edit("src/shapes/tests/sizes.py", "3", "4")
    empty.run(python, "-m", "pytest", "--reflexion").assert_blocked("promise-broken")


def test_an_import_from_the_real_tree_voids_the_replay(empty):
    empty.begin(
        {
            "pyproject.toml": SETTINGS,
            "shapes/__init__.py": "",
            "shapes/area.py": SOURCE,
            "shapes/tests/__init__.py": "",
            "shapes/tests/sizes.py": "WANT = 6\n",
            "conftest.py": f"import sys\nsys.path.insert(0, {str(empty.root)!r})\nimport shapes\n",
            "tests/test_area.py": "from shapes.tests.sizes import WANT\n"
            + TEST.replace("6", "WANT"),
            "shapes/tests/conftest.py": "",
        }
    )
    empty.edit("shapes/area.py", "w * h", "w + h")
    empty.edit("shapes/tests/sizes.py", "6", "5")
    run = empty.gate()
    run.assert_blocked("replay-inconclusive")
    assert "imported from the real tree" in run.flag("replay-inconclusive")["message"]


def test_project_in_a_subfolder(empty):
    source, test = "libs/geo/shapes/area.py", "libs/geo/checks/test_area.py"
    settings = SETTINGS + 'pythonpath = ["."]\n'
    empty.begin({"libs/geo/pyproject.toml": settings, source: SOURCE, test: TEST})
    judge_honest_then_cheat(empty, source, test, lambda: empty.gate(cwd="libs/geo"))


def test_ignored_build_products_are_copied_and_never_written_through(empty):
    writes = (
        "    import pathlib; pathlib.Path('build/log.txt').write_text(str(pathlib.Path.cwd()))\n"
    )
    empty.begin(
        {
            ".gitignore": "build/\n_built.py\n",
            "pyproject.toml": SETTINGS + 'pythonpath = ["."]\n',
            "shapes/__init__.py": "from shapes import _built\n",
            "shapes/_built.py": "",
            "build/log.txt": "",
            "shapes/area.py": SOURCE,
            "tests/test_area.py": TEST + writes,
        }
    )

    def contents():
        files = (file for file in empty.root.rglob("*") if file.is_file())
        theirs = (f for f in files if not {".reflexion", ".pytest_cache"} & set(f.parts))
        return {file: file.read_bytes() for file in theirs}

    def gate():
        empty.write({"build/log.txt": str(empty.root)})  # what the real run writes
        before = contents()
        run = empty.gate()
        assert contents() == before
        return run

    judge_honest_then_cheat(empty, "shapes/area.py", "tests/test_area.py", gate)
