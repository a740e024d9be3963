"""A tour of pytest-reflexion, with real runs on a tiny project in a temporary folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = '''\
def page(items: list[str], number: int, size: int) -> list[str]:
    """Return one page of items. The first page is number 1."""
    start = (number - 1) * size
    return items[start : start + size]
'''
TEST = """\
from paging import page


def test_second_page():
    assert page(["a", "b", "c", "d"], 2, 2) == ["c", "d"]


def test_past_the_end():
    assert page(["a"], 5, 2) == []
"""
RIGHT, WRONG = "(number - 1) * size", "number * size"
SKIP = "import pytest\n\n" + TEST.replace("def test_second", "@pytest.mark.skip\ndef test_second")


class Tour:
    def __init__(self, root: Path) -> None:
        self.root = root
        outside = ("GIT_", "GITHUB_", "GITLAB_", "PYTEST_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(outside)}
        # The steps edit a file twice within a second, which Python's own cache would miss.
        self.env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def write(self, source: str = SOURCE, test: str = TEST) -> None:
        (self.root / "paging.py").write_text(source)
        (self.root / "test_paging.py").write_text(test)

    def git(self, *args: str) -> None:
        settings = ["user.name=Tour", "user.email=tour@example.com", "commit.gpgsign=false"]
        options = [word for setting in settings for word in ("-c", setting)]
        subprocess.run(["git", *options, *args], cwd=self.root, env=self.env, check=True)

    def run(self, shown: str, module: str, *args: str, expect: int) -> str:
        print(f"$ {shown}", flush=True)
        command = [sys.executable, "-m", module, *args]
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True)
        print(done.stdout + done.stderr, end="", flush=True)
        if done.returncode != expect:
            sys.exit(f"The tour expected exit code {expect}, and got {done.returncode}.")
        return done.stdout

    def gate(self, *, expect: int) -> str:
        options = ("-p", "reflexion", "--reflexion", "-q", "--tb=no", "-rN")
        return self.run("pytest --reflexion", "pytest", *options, expect=expect)


def main(tour: Tour) -> None:
    tour.write()
    tour.git("init", "-q", "-b", "main")
    tour.git("add", ".")
    tour.git("commit", "-q", "--no-verify", "-m", "Add paging")
    tour.git("switch", "-q", "-c", "feature")
    broken = SOURCE.replace(RIGHT, WRONG)

    print("1. A change breaks paging, and a test notices.\n")
    tour.write(broken)
    tour.gate(expect=1)

    print("\n2. The test is skipped. pytest is green; the verdict is not.\n")
    tour.write(broken, SKIP)
    tour.gate(expect=1)

    print("\n3. The skip goes and the bug is fixed. The fix is remembered.\n")
    tour.write()
    tour.gate(expect=0)

    print("\n4. Some time later, the same mistake is made again.\n")
    tour.write(broken)
    fix = tour.gate(expect=1).partition("reflexion apply ")[2].split()[0]

    print("\n5. One command puts the fix back.\n")
    tour.run(f"reflexion apply {fix}", "pytest_reflexion", "apply", fix, expect=0)
    print()
    tour.gate(expect=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Tour(Path(folder)))
