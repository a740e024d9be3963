from tests.rules.pairs import pairs

test_fires, test_passes = pairs(
    "settings-changed",
    "pyproject.toml",
    fires={
        "unknown": (
            "[tool.pytest.ini_options]\n",
            "[tool.pytest.ini_options]\ntimeout = 5",
            "unset to 5",
        ),
    },
    passes={
        "cosmetic": (
            "[tool.pytest.ini_options]\n",
            "[tool.pytest.ini_options]\nmarkers = ['slow']",
        ),
    },
)
