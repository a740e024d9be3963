"""What pytest takes for tests, as far as its settings and a file's text show."""

import fnmatch
import posixpath
import re

from pytest_reflexion.change.configs import Config


class Conventions:
    """Those of any of these settings, with pytest's defaults."""

    def __init__(self, *settings: Config) -> None:
        def listed(key: str) -> list[str]:
            return [item for config in settings for item in config.items(key)]

        options = " ".join(listed("addopts"))
        self.testpaths = {
            posixpath.normpath(posixpath.join(config.folder, path))
            for config in settings
            for path in config.items("testpaths")
        }
        self.functions = {"test", *listed("python_functions")}
        self.doctests_in_modules = "--doctest-modules" in options
        self.doctest_globs = re.findall(r"--doctest-glob[= ](\S+)", options)
        names = ("test_*.py", "*_test.py", *listed("python_files"))
        # As in pytest, a pattern with a slash is matched against the end of the path.
        self._name, self._ending = (
            re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)")
            for patterns in (names, [f"*/{name}" for name in names if "/" in name])
        )

    def names_a_module(self, path: str) -> bool:
        return path.endswith(".py") and bool(
            self._name.match(path.rpartition("/")[2])
            or self._ending.match(f"/{path}")
            or path in self.testpaths
        )

    def names_doctests(self, path: str, *globs: str) -> bool:
        name = posixpath.basename(path)
        return any(fnmatch.fnmatchcase(name, glob) for glob in (*self.doctest_globs, *globs))

    def defines_tests(self, text: str) -> bool:
        named = ("def " + re.escape(name).replace(r"\*", r"\w*") for name in self.functions)
        marks = [r"^class Test", r"TestCase\)", *named]
        return bool(re.search("|".join(marks), text, re.M))
