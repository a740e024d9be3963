from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "todo",
    "calc/new.py",
    fires={
        "new": ("", "X = 1  # TODO: read it from the settings\n", "TODO"),
    },
    passes={
        "in-a-string": ("", "X = '# TODO'\n"),
        "moved": ("X = 1  # TODO: more\n", "Y = 2  # TODO: more\n"),
    },
)
