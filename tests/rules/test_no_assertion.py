from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "no-assertion",
    "tests/test_new.py",
    fires={
        "smoke": ("", "def test_it():\n    add(1, 2)\n", "asserts nothing"),
    },
    passes={
        "raises": ("", "def test_it():\n    with pytest.raises(TypeError):\n        add(1, '')\n"),
        "helper": ("", "def same():\n    assert x\ndef test_it():\n    same()\n"),
        "old": ("def test_it():\n    add(1, 2)\n", "def test_it():\n    add(1, 3)\n"),
    },
)
