from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "line-suppression",
    "calc/new.py",
    fires={
        "noqa": ("", "import os  # noqa: F401\n", "noqa: F401"),
    },
    passes={
        "edited-line": ("import os  # noqa: F401\n", "import re  # noqa: F401\n"),
        "file-wide": ("", "# ruff: noqa\n"),
    },
)
