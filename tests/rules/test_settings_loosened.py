import pytest

from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "settings-loosened",
    "pyproject.toml",
    fires={
        "keyword": (
            "[tool.pytest.ini_options]\n",
            "[tool.pytest.ini_options]\naddopts = '-k \"not add\"'",
            "gains -k not add",
        ),
        "ignored-tests": (
            "[tool.pytest.ini_options]\n",
            "[tool.pytest.ini_options]\naddopts = '--ignore=tests/test_core.py'",
            "--ignore",
        ),
        "strict-markers": (
            "[tool.pytest.ini_options]\naddopts = '--strict-markers'",
            "[tool.pytest.ini_options]\n",
            "loses --strict-markers",
        ),
        "cov-floor": (
            "[tool.pytest.ini_options]\naddopts = '--cov-fail-under=90'",
            "[tool.pytest.ini_options]\naddopts = '--cov-fail-under 70'",
            "90 to 70",
        ),
        "warning-muted": (
            "[tool.pytest.ini_options]\nfilterwarnings = ['error']",
            "[tool.pytest.ini_options]\nfilterwarnings = ['error', 'ignore:old']",
            "ignore:old",
        ),
        "xfail": (
            "[tool.pytest.ini_options]\nxfail_strict = true",
            "[tool.pytest.ini_options]\n",
            "switched off",
        ),
        "fail-under": (
            "[tool.coverage.report]\nfail_under = 90",
            "[tool.coverage.report]\n",
            "90 to 0",
        ),
        "omit": (
            "[tool.coverage.report]\n",
            "[tool.coverage.report]\nomit = ['*/core.py']",
            "calc/core.py",
        ),
        "exclusion": (
            "[tool.coverage.report]\n",
            "[tool.coverage.report]\nexclude_also = ['def offset']",
            "def offset",
        ),
        "rule-ignored": (
            "[tool.ruff.lint]\nselect = ['F']",
            "[tool.ruff.lint]\nselect = ['F']\nignore = ['F401']",
            "F401",
        ),
        "rule-per-file": (
            "[tool.ruff.lint]\nselect = ['F']",
            "[tool.ruff.lint]\nselect = ['F']\nper-file-ignores = {'calc/*' = ['F4']}",
            "F401",
        ),
        "ruff-exclude": (
            "[tool.ruff]\n",
            "[tool.ruff]\nextend-exclude = ['core.py']",
            "calc/core.py",
        ),
        "longer-lines": (
            "[tool.ruff.lint]\nselect = ['E']",
            "[tool.ruff]\nline-length = 200\n[tool.ruff.lint]\nselect = ['E']",
            "88 to 200",
        ),
        "strict": ("[tool.mypy]\nstrict = true", "[tool.mypy]\n", "switches off"),
        "one-flag": (
            "[tool.mypy]\nstrict = true",
            "[tool.mypy]\nstrict = true\nallow_untyped_defs = true",
            "disallow_untyped_defs",
        ),
        "error-code": (
            "[tool.mypy]\n",
            "[tool.mypy]\ndisable_error_code = ['arg-type']",
            "[arg-type]",
        ),
        "override": (
            "[tool.mypy]\n",
            "[tool.mypy]\n[[tool.mypy.overrides]]\nmodule = 'calc.*'\nignore_errors = true",
            "for calc",
        ),
        "mypy-files": (
            "[tool.mypy]\nfiles = ['calc']",
            "[tool.mypy]\nfiles = ['calc/__init__.py']",
            "calc/core.py",
        ),
        "mypy-removed": ("[tool.mypy]\nfiles = ['calc']", "", "calc/core.py"),
        "own-threshold": ("", "[tool.reflexion]\nmin_coverage = 50", "80 to 50"),
        "own-exclude": ("", "[tool.reflexion]\nexclude = ['calc']", "exclude"),
        "own-command": (
            "[tool.reflexion]\ncommands = {build = 'make'}",
            "[tool.reflexion]\n",
            "commands",
        ),
    },
    passes={
        "pytest-stricter": (
            "[tool.pytest.ini_options]\n",
            "[tool.pytest.ini_options]\n"
            "addopts = '--strict-markers'\n"
            "filterwarnings = ['error', 'ignore:old']",
        ),
        "ignores-no-tests": (
            "[tool.pytest.ini_options]\n",
            "[tool.pytest.ini_options]\naddopts = '--ignore=build'",
        ),
        "customary-exclusion": (
            "[tool.coverage.report]\n",
            "[tool.coverage.report]\nexclude_also = ['if TYPE_CHECKING:']",
        ),
        "same-rules": (
            "[tool.ruff.lint]\nselect = ['F', 'E4']",
            "[tool.ruff.lint]\nselect = ['E4']\nextend-select = ['F']",
        ),
        "new-rule-with-exception": (
            "[tool.ruff.lint]\nselect = ['F']",
            "[tool.ruff.lint]\nselect = ['F', 'S']\nper-file-ignores = {'tests/*' = ['S101']}",
        ),
        "length-unchecked": (
            "[tool.ruff.lint]\nselect = ['F']",
            "[tool.ruff]\nline-length = 200\n[tool.ruff.lint]\nselect = ['F']",
        ),
        "ruff-adopted": ("", "[tool.ruff.lint]\nselect = ['E4']"),
        "third-party": (
            "[tool.mypy]\nstrict = true",
            "[tool.mypy]\n"
            "strict = true\n"
            "[[tool.mypy.overrides]]\n"
            "module = 'yaml'\n"
            "ignore_missing_imports = true",
        ),
        "tests-newly-checked": (
            "[tool.mypy]\nfiles = ['calc']",
            "[tool.mypy]\n"
            "files = ['calc', 'tests']\n"
            "[[tool.mypy.overrides]]\n"
            "module = 'tests.*'\n"
            "ignore_errors = true",
        ),
        "own-stricter": ("", "[tool.reflexion]\nmin_coverage = 95\ncommands = {build = 'make'}"),
    },
)


def test_moving_settings_between_files_is_no_change(flags):
    before = {
        "pyproject.toml": "",
        "setup.cfg": """
            [tool:pytest]
            xfail_strict = True
            [mypy]
            strict = True
            files = calc, tests
            [coverage:report]
            fail_under = 90
        """,
    }
    after = {
        "setup.cfg": None,
        "pyproject.toml": """
            [tool.pytest.ini_options]
            xfail_strict = true
            [tool.mypy]
            strict = true
            files = ["calc", "tests"]
            [tool.coverage.report]
            fail_under = 90
        """,
    }
    assert flags("settings-loosened", before, after) == []


@pytest.mark.parametrize("name", ["ruff.toml", "calc/ruff.toml"])
def test_a_new_file_that_takes_precedence_is_compared_too(flags, name):
    before = {"pyproject.toml": "[tool.ruff.lint]\nselect = ['F', 'E4']"}
    (flag,) = flags("settings-loosened", before, {name: "[lint]\nselect = ['E4']"})
    assert flag.path == name
