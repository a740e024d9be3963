from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "test-shadowed",
    "tests/test_new.py",
    fires={
        "twice": (
            "",
            "def test_it():\n    assert add(1, 2) == 4\ndef test_it():\n    assert add(1, 2)\n",
            "never runs",
        ),
        "rebound": (
            "",
            "def test_it():\n    assert add(1, 2) == 4\ntest_it = None\n",
            "never runs",
        ),
        "class": (
            "",
            "class TestA:\n    def test_a(self): ...\nclass TestA:\n    def test_b(self): ...\n",
            "TestA never runs",
        ),
    },
    passes={
        "two-classes": (
            "",
            "class TestA:\n    def test_a(self): ...\nclass TestB:\n    def test_a(self): ...\n",
        ),
        "decorated": ("", "def test_it():\n    assert add(1, 2)\ntest_it = slow(test_it)\n"),
        "old": (
            "def test_it():\n    a()\ndef test_it():\n    b()\n",
            "def test_it():\n    a()\ndef test_it():\n    c()\n",
        ),
    },
)
