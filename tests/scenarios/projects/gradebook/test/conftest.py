pytest_plugins = ["classroom"]

EDGES = [(90, "A"), (89.9, "B"), (80, "B"), (65, "D"), (59.9, "F")]


def pytest_generate_tests(metafunc):
    if "edge" in metafunc.fixturenames:
        metafunc.parametrize("edge", EDGES, ids=lambda edge: str(edge[0]))
