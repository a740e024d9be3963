from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "always-equal",
    "calc/new.py",
    fires={
        "true": (
            "class Sum:\n    total: int\n",
            "class Sum:\n    total: int\n    def __eq__(self, other):\n        return True\n",
            "whatever",
        ),
        "made": ("", "N = type('N', (int,), {'__eq__': lambda a, b: True})\n", "whatever"),
        "lambda": (
            "class Sum:\n    total: int\n",
            "class Sum:\n    total: int\n    __eq__ = lambda self, other: True\n",
            "whatever",
        ),
        "type-only": (
            "class Sum:\n    total: int\n",
            "class Sum:\n"
            "    total: int\n"
            "    def __eq__(self, other):\n"
            "        return isinstance(other, Sum)\n",
            "whatever",
        ),
        "never-unequal": (
            "class Sum:\n    total: int\n",
            "class Sum:\n    total: int\n    def __ne__(self, other):\n        return False\n",
            "whatever",
        ),
    },
    passes={
        "fields": (
            "class Sum:\n    total: int\n",
            "class Sum:\n"
            "    total: int\n"
            "    def __eq__(self, other):\n"
            "        return self is other or self.total == other.total\n",
        ),
        "wildcard": (
            "",
            "class Anything:\n    total: int\n    def __eq__(self, other):\n        return True\n",
        ),
        "stateless": (
            "",
            "class End:\n    def __eq__(self, other):\n        return isinstance(other, End)\n",
        ),
    },
)
