"""What the tests of a run share."""

from pytest_reflexion.analyst.opening import find_change
from pytest_reflexion.change.git import Repository

# Six statements: one runs on import, and five only when it is called.
POINTS = """
    def points(amount):
        whole = amount // 100
        bonus = whole // 10
        total = whole + bonus
        total = min(total, 500)
        return total
"""
TEST_POINTS = """
    from calc.loyalty import points


    def test_points():
        assert points(2000) == 22
"""


def change_in(project, base=None):
    """The change as a run would find it, without the cost of starting pytest."""
    return find_change(Repository(project.root), base, "")


def configure(project, text):
    """Make these the base's gate settings. `text` may go on to open other tables."""
    project.append("pyproject.toml", text)
    return project.begin()


def place(flag):
    return flag["path"], flag["line"]


def said(run):
    """The output, however its lines were wrapped and aligned."""
    return " ".join(run.output.split())


def break_add(project):
    project.edit("calc/core.py", "a + b", "a - b")
