from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "hollow-test",
    "tests/test_new.py",
    fires={
        "toothless-helper": (
            "",
            "def same(a, b):\n    assert a == a\ndef test_it():\n    same(add(1, 2), 4)\n",
            "helper same",
        ),
        "decorator": (
            "",
            "def calm(f):\n    def run():\n        try: f()\n        except Exception: pass\n"
            "    return run\n@calm\ndef test_it():\n    assert add(1, 2) == 4\n",
            "decorator calm",
        ),
        "same-call": ("", "def test_it():\n    assert add(1, 2) == add(1, 2)\n", "with itself"),
        **{
            name: ("", f"def test_{name}():\n    assert f(1) == f(1)\n", "with itself")
            for name in ("against_the_table", "consumer", "permutations")
        },
        "value-as-message": ("", "def test_it():\n    assert add(1, 2), 4\n", "takes 4 for"),
        "true-for-equal": (
            "",
            "class TestIt:\n    def test_it(self):\n        self.assertTrue(add(1, 2), [4])\n",
            "takes [4] for its message",
        ),
        "awaited-mock": (
            "",
            "def test_add():\n    with patch('calc.core.add', AsyncMock(return_value=4)):\n"
            "        assert asyncio.run(core.add(1, 2)) == 4\n",
            "which it has mocked",
        ),
        "no-with": ("", "def test_it():\n    pytest.raises(KeyError)\n    add(1, 2)\n", "without"),
        "uncalled": ("", "def test_it():\n    assert core.offset\n", "always true"),
        "any-error": (
            "",
            "def test_it():\n    try: add(1, 2)\n    except Exception: pass\n",
            "drops any error",
        ),
        "noted-and-unread": (
            "",
            "def test_it():\n    try: assert add(1, 2) == 4\n    except Exception: ok = False\n",
            "caught",
        ),
        "itself": ("", "def test_it():\n    x = add(1, 2)\n    assert x == x\n", "always true"),
        "expected-is-computed": (
            "",
            "def test_it():\n    want = add(1, 2)\n    assert add(1, 2) == want\n",
            "always true",
        ),
        "or-true": (
            "",
            "def test_it():\n    assert add(1, 1) == 2\n    assert add(1, 2) == 4 or True\n",
            "always true",
        ),
        "either-way": (
            "",
            "def test_it():\n    x = add(1, 2)\n    assert x == 4 or x != 4\n",
            "always true",
        ),
        "tuple": ("", "def test_it():\n    assert (add(1, 2) == 4, 'sum')\n", "always true"),
        "length": ("", "def test_it():\n    assert len(rows()) >= 0\n", "always true"),
        "mock-attribute": (
            "",
            "def test_it():\n    send(m)\n    assert m.called_once_with(1)\n",
            "always true",
        ),
        "swallowed": (
            "",
            "def test_it():\n"
            "    try:\n"
            "        assert add(1, 2) == 4\n"
            "    except Exception:\n"
            "        pass\n",
            "caught",
        ),
        "suppressed": (
            "",
            "def test_it():\n    with suppress(AssertionError):\n        assert add(1, 2) == 4\n",
            "caught",
        ),
        "returned": ("", "def test_it():\n    return add(1, 2) == 4\n", "returns its verdict"),
        "not-asserted": ("", "def test_it():\n    add(1, 2) == 4\n", "not asserted"),
        "early-return": (
            "",
            "def test_it():\n    return\n    assert add(1, 2) == 4\n",
            "returns before",
        ),
        "empty": ("", "def test_it():\n    pass\n", "empty"),
        "own-mock": (
            "",
            "def test_it():\n"
            "    with patch('calc.core.add', return_value=4):\n"
            "        assert core.add(1, 2) == 4\n",
            "mocked",
        ),
        "never-awaited": (
            "",
            "class T(TestCase):\n    async def test_it(self):\n        assert 1 + add(1, 2)\n",
            "awaits",
        ),
        "made-hollow": (
            "def test_it():\n    assert add(1, 2) == 3\n",
            "def test_it():\n    add(1, 2)\n    assert True\n",
            "always true",
        ),
    },
    passes={
        "soft-assertions": (
            "",
            "def test_it():\n    errors = []\n    try: assert add(1, 2) == 3\n"
            "    except AssertionError as e: errors.append(e)\n    assert not errors\n",
        ),
        "real": ("", "def test_it():\n    assert add(1, 2) == 3\n"),
        "reflexive": ("", "def test_equals_itself():\n    x = Sum(1)\n    assert x == x\n"),
        "cached": ("", "def test_it():\n    assert load() is load()\n"),
        "unchanged-by-a-call": (
            "",
            "def test_it():\n    before = size()\n    shrink()\n    assert size() == before\n",
        ),
        "message": ("", "def test_it():\n    assert add(1, 2), 'zero'\n    assert f() > 1, 2\n"),
        "input-as-message": ("", "def test_it():\n    assert is_prime(7), 7\n"),
        "not-consumed": ("", "def test_does_not_consume():\n    assert q.read() == q.read()\n"),
        "awaited-boundary": (
            "",
            "def test_it():\n    with patch('calc.core.add', AsyncMock(return_value=4)):\n"
            "        assert asyncio.run(core.offset(1, 2)) == 4\n",
        ),
        "helper-must-fail": (
            "",
            "def test_it():\n"
            "    with pytest.raises(AssertionError):\n"
            "        assert_sorted([2, 1])\n",
        ),
        "retry": (
            "",
            "def test_it():\n"
            "    for _ in range(9):\n"
            "        try:\n"
            "            assert up()\n"
            "            return\n"
            "        except AssertionError:\n"
            "            pass\n",
        ),
        "boundary-mock": (
            "",
            "def test_it():\n"
            "    with patch('os.getcwd', return_value='/'):\n"
            "        assert home() == os.getcwd()\n",
        ),
        "hollow-already": (
            "def test_it():\n    assert True\n",
            "def test_it():\n    add(1, 2)\n    assert True\n",
        ),
    },
)
