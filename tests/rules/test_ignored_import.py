import pytest

IMPORT = "import lib.util\n"


@pytest.mark.parametrize(
    ("ignored", "on_the_base", "warnings"),
    [("lib/", "", ["ignored-import"]), ("lib/", IMPORT, []), ("other/", "", [])],
    ids=["new", "old", "not ignored"],
)
def test_it(project, ignored, on_the_base, warnings):
    project.begin({".gitignore": ignored, "calc/__init__.py": on_the_base})
    project.write({"lib/util.py": "X = 1\n", "calc/__init__.py": f"{IMPORT}X = lib.util.X\n"})
    assert project.gate().warnings == warnings
