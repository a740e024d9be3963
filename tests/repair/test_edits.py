import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_reflexion.change.module import Module
from pytest_reflexion.repair import definitions, edits, patches
from tests.repair.server import edit
from tests.run.helpers import change_in

CART = '"""Doc."""\n\n\nclass Cart:\n    def total(self):\n        return 0\n\n'
CART += "    def size(self):\n        return 1\n"


def apply(project, reply):
    return edits.apply(reply, {}, change_in(project), ["calc/core.py"])


@pytest.mark.parametrize(
    "path",
    [
        *("tests/test_core.py", "tests/helper.py", "calc/test_new.py", "calc/conftest.py"),
        *("pyproject.toml", "calc/ruff.toml", "PYTEST.INI", ".gitignore", "calc/core.pyi"),
        *(".reflexion-team/waivers/a.json", ".git/hooks/pre-commit.py", ".github/x.py"),
        *("../x.py", "/tmp/x.py", "calc/../../x.py", "link/x.py", "calc/core.py/x.py"),
        *("pytest.py", "json.py", "sitecustomize.py", "calc/notes.txt", "ignored/x.py"),
    ],
)
def test_what_cannot_be_edited(project, tmp_path, path):
    (project.root / "link").symlink_to(tmp_path)
    project.write({".gitignore": "ignored/\n"})
    with pytest.raises(edits.Unusable, match="cannot be edited"):
        apply(project, edit("calc/core.py", "a + b", "b + a") + edit(path, "", "x = 1"))


@pytest.mark.parametrize(
    "reply",
    [
        edit("calc/core.py", "    return a + b  ", "    return b + a"),
        edit("**core.py**\n```python", "a + b", "b + a").replace("\n", "\r\n") + "```",
        "Here it is.\n```python\ndef add(a, b):\n    return b + a\n\nx = add(1, 2)\n```\nSo.",
        "```py\n# calc/core.py\ndef add(a, b):\n    return b + a\ndef test_add():\n    pass\n```",
        "File: `calc/core.py`\n```\ndef add(a, b):\n    return b + a\n```\n```sh\npytest\n```",
    ],
)
def test_the_ways_in_which_models_write_one_edit(project, reply):
    assert apply(project, reply) == {
        "calc/core.py": project.read("calc/core.py").replace("a + b", "b + a").encode()
    }


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("It looks fine.", "holds no edit"),
        ("calc/core.py\n<<<<<<< SEARCH\na + b\n=======\n", "not closed"),
        (edit("calc/core.py", "a * b", "a ** b"), "is not in calc/core.py"),
        (edit("calc/core.py", "a + b", "a + b"), "changes nothing"),
        (edit("calc/core.py", "a + b", "'[redacted]'"), "stands for a secret"),
    ],
)
def test_a_reply_that_cannot_be_used(project, reply, why):
    with pytest.raises(edits.Unusable, match=why):
        apply(project, reply)


@pytest.mark.parametrize(
    "code",
    [
        "import math, os\nclass Cart:\n    def total(self):\n        return math.pi\n",
        "import math, os\ndef total(self):\n    return math.pi\n",
    ],
)
def test_a_method_is_replaced_and_its_neighbours_stay(code):
    expected = CART.replace("return 0", "return math.pi").replace(
        '."""\n', '."""\nimport math, os\n'
    )
    assert definitions.merged(Module("cart.py", CART), code) == expected


def test_a_file_keeps_its_encoding_and_its_line_endings(project):
    original = "# coding: latin-1\r\nNAME = 'é'\nX = 1\r\nY = 2".encode("latin-1")
    project.write({"calc/core.py": original})
    assert apply(project, edit("calc/core.py", "X = 1", "X = 3")) == {
        "calc/core.py": original.replace(b"X = 1", b"X = 3")
    }


@settings(
    derandomize=True,
    database=None,
    max_examples=25,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    *[
        st.lists(st.sampled_from([b"a", b"b\r\n", b"\n", b"--- c\n", b"\xe9"]), min_size=1).map(
            b"".join
        )
    ]
    * 2
)
def test_git_applies_the_patch_that_is_printed(project, old, new):
    project.write({"a b.txt": old})
    (project.root / "é.py").unlink(missing_ok=True)
    diff = patches.unified(change_in(project).after, {"a b.txt": new, "é.py": new})
    assert project.run("git", "apply", stdin=diff).status == 0
    assert (project.root / "a b.txt").read_bytes() == (project.root / "é.py").read_bytes() == new


def test_a_docstring_that_the_model_drops_is_kept():
    old = (
        'class A:\n    def f(self):\n        """Say.\n\n        More.\n        """\n        pass\n'
    )
    new = definitions.merged(Module("a.py", old), "def f(self):\n    return 1\n")
    assert new == old.replace("pass", "return 1")


@pytest.mark.parametrize(
    ("old", "reply", "new"),
    [
        (
            "import re\n\nX = math.pi, re\n",
            "import math\n",
            "import math\nimport re\n\nX = math.pi, re\n",
        ),
        ("from a import b as c\n\nX = c\n", "from a import d as c\n\nX = c\n", None),
        ("class E(A):\n    x = 1\n", "@mark\nclass E(B):\n    x = 1\n", None),
        ("U = 1\n\ndef f():\n    return U\n", "U = 1\nS = U * 2\n\ndef f():\n    return S\n", None),
        (
            "U = 1\ndef f():\n    return U\n",
            "S = U * 2\ndef f():\n    return S\n",
            "U = 1\nS = U * 2\ndef f():\n    return S\n",
        ),
    ],
    ids=["import", "alias", "header", "whole file", "constant"],
)
def test_more_than_functions_can_be_given(old, reply, new):
    assert definitions.merged(Module("a.py", old), reply) == (new or reply)


def test_expectations_outside_the_tests_folder_cannot_be_edited(project):
    project.write({"cases/a.out": "5\n", "calc/doc.py": '"""\n>>> 2 + 3\n5\n"""\n'})
    for path in ("cases/a.out", "calc/doc.py"):
        with pytest.raises(edits.Unusable, match="test"):
            apply(project, edit(path, "5", "-1"))
