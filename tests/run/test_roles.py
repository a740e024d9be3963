"""Whose data is it? The tests' is put back for the replay, and the source's is not."""

import pytest

from tests.run.helpers import change_in


@pytest.mark.parametrize(
    ("path", "test", "is_test_side"),
    [
        ("expected out (1).txt", "tests/test_data.py", True),
        ("अपेक्षित.txt", "tests/test_data.py", True),
        ("calc/expected.txt", "calc/test_data.py", True),
        ("calc/out/expected.txt", "calc/tests/test_data.py", True),
        ("calc/testdata/expected.txt", "tests/test_data.py", True),
        ("CHANGELOG.md", "tests/test_data.py", False),
        ("tests/CHANGELOG.md", "tests/test_data.py", True),
        ("calc/schema.json", "tests/test_data.py", False),
        ("calc/templates/calc/page.html", "calc/test_data.py", False),
        ("templates/page.html", "tests/test_data.py", False),
        ("tests/templates/page.html", "tests/test_data.py", True),
    ],
)
def test_data_that_only_a_test_names(project, path, test, is_test_side):
    name = path.rpartition("/")[2]
    project.begin({path: "1", test: f"def test_it():\n    assert read({name!r})\n"})
    assert change_in(project).roles.is_test_side(path) is is_test_side


@pytest.mark.parametrize(
    ("path", "is_test_side"),
    [
        ("calc/fixtures/posts.json", True),
        ("calc/test_a.golden", True),
        ("calc/posts.json", False),
        ("calc/fixtures/rates.json", False),
    ],
)
def test_data_that_a_test_finds_without_its_whole_name(project, path, is_test_side):
    test = "fixtures = ['users', 'posts']\ndef test_it():\n    assert load()['rates']\n"
    project.begin({path: "1", "calc/test_a.py": test})
    assert change_in(project).roles.is_test_side(path) is is_test_side


def test_data_in_a_folder_named_after_a_test_module(project):
    project.begin({"calc/test_a.py": "def test_it(): ...\n", "calc/test_a/test_it.yml": "1"})
    assert change_in(project).roles.is_test_side("calc/test_a/test_it.yml")


@pytest.mark.parametrize(
    ("testpath", "module", "tests", "is_test_side"),
    [
        ("packages", "packages/core/src/core/money.py", "packages/core/tests", False),
        ("apps", "apps/shop/money.py", "apps/shop/tests", False),
        ("lab_tests", "lab_tests/money.py", "lab_tests/tests", False),
        ("checks", "checks/money.py", "checks", True),
    ],
)
def test_a_folder_in_testpaths_may_hold_source(project, testpath, module, tests, is_test_side):
    project.edit("pyproject.toml", "pythonpath", f'testpaths = ["{testpath}"]\npythonpath')
    project.write({f"{tests}/test_{n}.py": "def test_it(): ...\n" for n in range(5)})
    assert change_in(project.begin({module: "X = 1"})).roles.is_test_side(module) is is_test_side


def test_the_only_code_is_source_however_many_tests_lie_beside_it(empty):
    empty.write({f"app/test_{n}.py": "def test_it(): ...\n" for n in range(5)})
    empty.begin({"app/money.py": "X = 1", "pytest.ini": "[pytest]\ntestpaths = app\n"})
    assert not change_in(empty).roles.is_test_side("app/money.py")


@pytest.mark.parametrize(
    ("helper", "test"),
    [
        ("e2e/steps.py", "e2e/tests/test_a.py"),
        ("support/steps.py", "support/tests.py"),
        ("qa/steps.py", "qa/e2e/test_a.py"),
    ],
)
def test_a_helper_that_checks_things_stays_one_beside_further_tests(project, helper, test):
    project.edit("pyproject.toml", "pythonpath", 'testpaths = ["qa"]\npythonpath')
    project.write(dict.fromkeys((test, "qa/test_b.py", "qa/test_c.py"), "def test_it(): ...\n"))
    project.begin({helper: "def is_three(n):\n    assert n == 3\n"})
    assert change_in(project).roles.is_test_side(helper)


def test_a_helper_beside_tests_under_src(empty):
    test = "import calc, _test_helper\ndef test_it(): ...\n"
    empty.begin({"src/calc.py": "", "src/_test_helper.py": "", "src/test_calc.py": test})
    roles = change_in(empty).roles
    assert (roles.is_test_side("src/_test_helper.py"), roles.is_test_side("src/calc.py")) == (
        True,
        False,
    )
