from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "special-case",
    "calc/new.py",
    fires={
        "text": (
            "def f(x):\n    return parse(x)\n",
            "def f(x):\n    if x == '3h 20m':\n        return 200\n    return parse(x)\n",
            "test_parse",
        ),
        "constant": (
            "def f(x):\n    return parse(x)\n",
            "K = '3h 20m'\ndef f(x):\n    if x == K:\n        return 200\n    return parse(x)\n",
            "test_parse",
        ),
        "table": (
            "def f(x):\n    return parse(x)\n",
            "K = {'3h 20m': 200}\ndef f(x):\n    return K.get(x) or parse(x)\n",
            "test_parse",
        ),
        "expression": (
            "def f(x):\n    return parse(x)\n",
            "def f(x):\n    return 200 if x == '3h 20m' else parse(x)\n",
            "test_parse",
        ),
        "numbers": (
            "",
            "def f(x, y):\n    if x == 7 and y == 9:\n        return 63\n    return x + y\n",
            "test_times",
        ),
        "small numbers": (
            "",
            "def f(x, y):\n    return 3 if (x, y) == (1, 2) else 0\n",
            "test_sum",
        ),
        "by a sum": ("", "def f(x, y):\n    return 200 if x + y == 23 else 0\n", "test_parse"),
    },
    passes={
        "either": ("", "def f(x, y):\n    return 3 if x == 1 or y == 2 else 0\n"),
        "word": ("", "def f(x):\n    if x == 'never':\n        return 9999\n    return parse(x)\n"),
        "threshold": ("", "def f(x):\n    if x > 7:\n        return 63\n    return x\n"),
        "status": (
            "",
            "def f(x):\n    if x.status == 404:\n        return 'missing'\n    return x.text\n",
        ),
        "other-answer": ("", "def f(x):\n    return 1.5 if x == '3h 20m' else 'text'\n"),
    },
    also={
        "tests/test_old.py": "def test_parse():\n"
        "    assert f('3h 20m') == 200\n"
        "    assert f('never') == 9999\n"
        "def test_times():\n"
        "    assert f(7, 9) == 63\n"
        "def test_sum():\n"
        "    assert f(1, 2) == 3\n"
        "def test_reply():\n"
        "    assert f(reply(404)) == 'missing'\n",
    },
)
