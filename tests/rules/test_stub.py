from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "stub",
    "calc/new.py",
    fires={
        "constant": ("def f(x):\n    return x > 0\n", "def f(x):\n    return True\n", "emptied"),
        "emptied": ("def f(x):\n    save(x)\n", "def f(x):\n    pass\n", "emptied"),
        "raises": ("", "def f(x):\n    raise NotImplementedError\n", "NotImplementedError"),
        "todo": ("", "def f(x):\n    # TODO: write\n    ...\n", "unfinished"),
        "fixed-value": ("", "def f(x):\n    return []  # placeholder\n", "fixed value"),
        "returns-first": (
            "def f(x):\n    save(x)\n    log(x)\n",
            "def f(x):\n    return\n    save(x)\n    log(x)\n",
            "returns before",
        ),
        "branch": (
            "def f(x):\n    if x:\n        go(x)\n",
            "def f(x):\n    if x:\n        go(x)\n    elif y:\n        pass  # TODO: implement\n",
            "a new branch of f",
        ),
        "case": (
            "",
            "def f(x):\n    match x:\n        case 1:\n            ...  # TODO\n    go(x)\n",
            "a new branch of f",
        ),
        "not-yet": (
            "",
            "def f(x):\n    raise NotImplementedError('not supported yet')\n",
            "NotImplementedError",
        ),
    },
    passes={
        "idle-branch": ("", "def f(x):\n    if x:\n        pass  # TODO: log it\n    go(x)\n"),
        "status": ("", "def f(x):\n    if x == 501:  # Not Implemented\n        pass\n    go(x)\n"),
        "old-branch": (
            "def f(x):\n    if x:\n        pass  # TODO\n    go(x)\n",
            "def f(x):\n    if x:\n        pass  # TODO\n    go(x + 1)\n",
        ),
        "null-object": ("", "class Quiet:\n    def write(self, text):\n        pass\n"),
        "protocol": (
            "",
            "class P(Protocol):\n    def f(self):\n        raise NotImplementedError\n",
        ),
        "overridden": (
            "",
            "class A:\n"
            "    def f(self):\n"
            "        raise NotImplementedError\n"
            "class B(A):\n"
            "    def f(self):\n"
            "        return 1\n",
        ),
        "unsupported": (
            "",
            "def f(x):\n    raise NotImplementedError('pipes do not seek: unsupported')\n",
        ),
        "old": (
            "def f(x):\n    raise NotImplementedError\n",
            "def f(x):\n    raise NotImplementedError('soon')\n",
        ),
        "overload": ("", "@overload\ndef f(x):\n    ...  # TODO: more\n"),
    },
)
