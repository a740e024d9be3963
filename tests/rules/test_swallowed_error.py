from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "swallowed-error",
    "calc/new.py",
    fires={
        "pass": (
            "def f(x):\n    save(x)\n",
            "def f(x):\n    try:\n        save(x)\n    except Exception:\n        pass\n",
            "dropped",
        ),
        "bare": (
            "",
            "def f(x):\n    try:\n        save(x)\n    except:\n        return None\n",
            "dropped",
        ),
        "widened": (
            "def f(x):\n    try:\n        save(x)\n    except OSError:\n        pass\n",
            "def f(x):\n    try:\n        save(x)\n    except Exception:\n        pass\n",
            "dropped",
        ),
        "suppress": (
            "def f(x):\n    save(x)\n",
            "def f(x):\n    with suppress(Exception):\n        save(x)\n",
            "dropped",
        ),
        "raise-removed": (
            "def f(x):\n"
            "    try:\n"
            "        save(x)\n"
            "    except Exception:\n"
            "        undo = 1\n"
            "        raise\n",
            "def f(x):\n"
            "    try:\n"
            "        save(x)\n"
            "    except Exception:\n"
            "        undo = 1\n"
            "        pass\n",
            "dropped",
        ),
    },
    passes={
        "narrow": (
            "",
            "def f(x):\n    try:\n        save(x)\n    except KeyError:\n        pass\n",
        ),
        "raises": (
            "",
            "def f(x):\n"
            "    try:\n"
            "        save(x)\n"
            "    except Exception:\n"
            "        undo()\n"
            "        raise\n",
        ),
        "uses-it": (
            "",
            "def f(x):\n"
            "    try:\n"
            "        save(x)\n"
            "    except Exception as error:\n"
            "        return Failed(error)\n",
        ),
        "question": (
            "",
            "def f(x):\n"
            "    try:\n"
            "        return x.isatty()\n"
            "    except Exception:\n"
            "        return False\n",
        ),
        "optional-import": (
            "",
            "def f(x):\n"
            "    try:\n"
            "        import fast\n"
            "    except Exception:\n"
            "        fast = None\n",
        ),
        "finaliser": (
            "",
            "def __del__(x):\n    try:\n        save(x)\n    except Exception:\n        pass\n",
        ),
        "old": (
            "def f(x):\n    try:\n        save(x)\n    except Exception:\n        pass\n",
            "def f(x):\n    try:\n        store(x)\n    except Exception:\n        pass\n",
        ),
    },
)
