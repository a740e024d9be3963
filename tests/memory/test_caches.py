def test_a_fix_behind_a_cache_that_an_earlier_test_filled(project):
    source = """
        _SEEN = {}

        def _rate(region):
            return len(region) * 2

        def rate(region):
            if region not in _SEEN:
                _SEEN[region] = _rate(region)
            return _SEEN[region]
    """
    tests = """
        from calc.rates import rate

        def test_warms():
            assert rate("north")

        def test_rate():
            assert rate("north") == 10
    """
    project.begin({"calc/rates.py": source, "tests/test_rates.py": tests})
    for old, new in [("* 2", "* 3"), ("* 3", "* 2"), ("* 2", "* 3")]:
        project.edit("calc/rates.py", old, new)
        run = project.gate()
    assert "+ return len(region) * 2" in run.hints("known-fix")[0]
