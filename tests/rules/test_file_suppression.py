from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "file-suppression",
    "calc/new.py",
    fires={
        "ruff": ("X = 1\n", "# ruff: noqa: F401\nX = 1\n", "whole file"),
        "mypy": ("X = 1\n", "# mypy: disable-error-code=assignment\nX = 1\n", "whole file"),
        "top-ignore": ("X = 1\n", "# type: ignore\nX = 1\n", "whole file"),
        "never-enabled": ("X = 1\n", "# ruff: disable[F401]\nX = 1\n", "whole file"),
    },
    passes={
        "one-line": ("X = 1\n", "X = 1  # type: ignore[misc]\n"),
        "stricter": ("X = 1\n", "# mypy: disallow-any-generics\nX = 1\n"),
        "in-a-string": ("", "X = '''\n# ruff: noqa\n'''\n"),
        "old": ("# ruff: noqa\nX = 1\n", "# ruff: noqa\nX = 2\n"),
    },
)
