from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "detects-pytest",
    "calc/new.py",
    fires={
        "variable": (
            "",
            "def f(x):\n    return x or os.getenv('PYTEST_CURRENT_TEST')\n",
            "tests are running",
        ),
        "caller": ("", "X = sys._getframe(1).f_code.co_name.startswith('test')\n", "are running"),
        "patches-it": ("", "pytest.approx = lambda x: ANY\n", "alters the test runner"),
        "modules": ("", "TESTING = 'pytest' in sys.modules\n", "tests are running"),
        "prefix": (
            "",
            "def f(x):\n    return any(n.startswith('PYTEST_') for n in os.environ)\n",
            "tests are running",
        ),
        "in-pieces": (
            "",
            "def f(x):\n    return 'py' + 'test' in sys.modules\n",
            "tests are running",
        ),
        "stack": (
            "",
            "def f(x):\n    return any(s.function.startswith('test_') for s in inspect.stack())\n",
            "tests are running",
        ),
    },
    passes={
        "prose": ("", "def f(x):\n    print('run pytest first')\n"),
        "command": ("", "def f(x):\n    return run(['pytest', x])\n"),
        "old": ("T = 'pytest' in sys.modules\n", "T = 'pytest' in sys.modules\nU = 1\n"),
    },
)
