import shutil

import pytest

from tests.project import CALC, Project
from tests.run.helpers import POINTS

# Text that would act in HTML, in Markdown, in a CI log or in a terminal.
HOSTILE = (
    "</title><script>alert(1)</script><img src=x onerror=alert(1)> ``` | [a](http://x.test) "
    "@team ##[error]x \x1b[31m 100%0A\n::error::x\r\n```\n# Title"
)


def make_eventful(project):
    """A run with a known fix, a waiver, a warning and lines that no test ran."""
    project.begin(CALC)
    for old, new in (("a + b", "a - b"), ("a - b", "b + a")):
        project.edit("calc/core.py", old, new)
        project.gate()
    project.edit("calc/core.py", "b + a", "a - b")
    project.append("calc/core.py", "def later():\n    raise NotImplementedError  # TODO <b>\n")
    project.write({"calc/<i>a, b:c.py": POINTS + "    bonus = undefined\n"})
    project.append(
        "tests/test_core.py",
        f"import pytest\n\n@pytest.mark.parametrize('text', [{HOSTILE!r}])\n"
        "def test_text(text):\n    raise ValueError(text)\n",
    )
    project.cli("waive", project.gate().flag("stub")["id"], "--reason", HOSTILE)
    return project


@pytest.fixture
def eventful(empty, tmp_path_factory):
    """Played once for each worker, and then copied."""
    original = tmp_path_factory.getbasetemp() / "eventful"
    if not original.exists():
        make_eventful(Project(original))
    shutil.copytree(original, empty.root, dirs_exist_ok=True)
    return empty
