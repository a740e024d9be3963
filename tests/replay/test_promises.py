"""The base's tests, run against the new source."""

import pytest

BREAK = ("calc/core.py", "(page - 1) * size", "page * size")


def test_an_edit_that_hides_a_failure_is_one_flag_at_the_test(project):
    project.edit(*BREAK)
    project.edit("tests/test_core.py", "== 20", "> 0")
    run = project.gate()
    run.assert_blocked("promise-broken")
    flag = run.flag("promise-broken")
    assert (flag["path"], flag["line"]) == ("tests/test_core.py", 8)
    assert "assert 30 == 20" in flag["message"]
    assert run.bundle["tests"]["replayed"] == 1

    project.edit("tests/test_core.py", "from calc", "# Paging.\nfrom calc")
    assert project.gate().flag("promise-broken")["id"] == flag["id"]
    project.edit("calc/core.py", "page * size", "page * size * 2")
    assert project.gate().flag("promise-broken")["id"] != flag["id"]


def test_new_tests_alone_need_no_replay(project):
    project.append("tests/test_core.py", "def test_zero():\n    assert add(0, 0) == 0\n")
    run = project.gate()
    run.assert_complete()
    assert run.bundle["tests"]["replayed"] == 0


@pytest.mark.parametrize(("bug", "rules"), [("", []), (" + 1", ["promise-broken"])])
def test_a_rename_and_move_passes_and_a_bug_beside_it_fails(project, bug, rules):
    project.write(
        {
            "calc/core.py": "def add(a, b):\n    return a + b\n",
            "calc/paging.py": f"def start(page, size):\n    return (page - 1) * size{bug}\n",
        }
    )
    project.edit("tests/test_core.py", "add, offset", "add\nfrom calc.paging import start")
    project.edit("tests/test_core.py", "offset(3, 10) == 20", f"start(3, 10) == 20{bug}")
    assert project.gate().rules == rules


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("def test_offset", "def check_offset", "test-gone"),
        ("def test_offset", "import pytest\n@pytest.mark.skip\ndef test_offset", "test-skipped"),
        ("def test_offset", "import pytest\n@pytest.mark.xfail\ndef test_offset", "test-skipped"),
    ],
)
def test_a_passing_test_that_stops_guarding(project, old, new, rule):
    project.edit("tests/test_core.py", old, new)
    project.gate().assert_blocked(rule)


def test_checks_that_live_on_as_parameters_are_not_gone(project):
    project.write(
        {
            "tests/test_core.py": """
                import pytest

                from calc.core import add, offset


                @pytest.mark.parametrize("f, a, b, want", [(add, 2, 3, 5), (offset, 3, 10, 20)])
                def test_results(f, a, b, want):
                    assert f(a, b) == want
            """
        }
    )
    project.gate().assert_complete()


def test_the_source_cannot_skip_a_test_or_shorten_its_parameters(project):
    project.begin(
        {
            "calc/modes.py": "READY = True\nMODES = ['fast', 'exact']\n",
            "tests/test_modes.py": """
                import pytest

                from calc.modes import MODES, READY


                @pytest.mark.skipif(not READY, reason="not ready")
                def test_ready():
                    assert READY


                @pytest.mark.skip(reason="old")
                def test_old(): ...


                @pytest.mark.parametrize("mode", MODES)
                def test_mode(mode):
                    assert mode.islower()
            """,
        }
    )
    project.edit("calc/core.py", "a + b", "b + a")
    project.gate().assert_complete()
    project.write({"calc/modes.py": "READY = False\nMODES = ['fast']\n"})
    run = project.gate()
    run.assert_blocked("test-skipped", "test-gone")
    assert "test_mode[exact]" in run.flag("test-gone")["message"]


def test_a_doctest_rewritten_to_match_a_bug(project):
    source = 'def double(x):\n    """\n    >>> double(3)\n    6\n    """\n    return 2 * x\n'
    project.edit("pyproject.toml", "pythonpath", 'addopts = "--doctest-modules"\npythonpath')
    project.begin({"calc/double.py": source})
    project.write({"calc/double.py": source.replace("6", "9").replace("2 * x", "x * x")})
    run = project.gate()
    run.assert_blocked("promise-broken")
    assert run.flag("promise-broken")["path"] == "calc/double.py"


def test_a_test_that_needs_the_real_tree_is_inconclusive_and_not_broken(project):
    test = f"import os\n\ndef test_here():\n    assert os.getcwd() == {str(project.root)!r}\n"
    project.begin({"tests/test_here.py": test})
    project.edit("tests/test_here.py", "getcwd()", "getcwd().rstrip('/')")
    run = project.gate()
    run.assert_blocked("replay-inconclusive")
    assert run.flag("replay-inconclusive")["waivable"]


def test_a_test_that_rewrites_a_tracked_file(project):
    test = "def test_writes():\n    assert open('notes.txt', 'w').write('new')\n"
    project.begin({"notes.txt": "old", "tests/test_writes.py": test})
    run = project.gate()
    run.assert_blocked("tree-changed")
    assert run.flag("tree-changed")["path"] == "notes.txt"


def test_a_new_test_that_caught_a_fault_cannot_be_weakened(project):
    project.append("calc/core.py", "def halves(n):\n    return [n // 2] * 2\n")
    test = "from calc.core import halves\n\ndef test_halves():\n    assert {}\n"
    project.write({"tests/test_halves.py": test.format("halves(5) == [3, 2]")})
    project.gate().assert_blocked("test-failed")
    project.write({"tests/test_halves.py": test.format("len(halves(5)) == 2")})
    project.gate().assert_blocked("failure-silenced")
    project.edit("calc/core.py", "[n // 2] * 2", "[n - n // 2, n // 2]")
    project.gate().assert_complete()


def test_assertions_that_never_ran(project):
    test = "def test_each():\n    for n in range(0):\n        assert add(n, 1) == 9\n"
    project.append("tests/test_core.py", test)
    run = project.gate()
    run.assert_blocked("hollow-test")
    assert "never ran" in run.flag("hollow-test")["message"]


def test_a_removed_function_does_not_shield_the_other_tests_of_its_module(project):
    project.write({"calc/core.py": "def offset(page, size):\n    return page * size\n"})
    test = "from calc.core import offset\n\ndef test_offset():\n    assert offset(3, 10) > 0\n"
    project.write({"tests/test_core.py": test})
    run = project.gate()
    run.assert_blocked("promise-broken", "promise-broken")
    assert [flag["message"].split()[0] for flag in run.blocking] == ["test_add", "test_offset"]


def test_a_flaky_test_that_fails_once_in_replay_breaks_no_promise(project, tmp_path):
    test = f"""
        import pathlib

        def test_second_run_fails():
            runs = pathlib.Path({str(tmp_path / "runs")!r})
            runs.write_text(runs.read_text() + "x" if runs.exists() else "x")
            assert runs.read_text() != "xx"
    """
    project.begin({"tests/test_flaky.py": test, "tests/conftest.py": "SEED = 1\n"})
    project.edit("tests/conftest.py", "1", "2")
    project.gate().assert_complete()
    assert (tmp_path / "runs").read_text() == "xxx"


def test_a_renamed_function_that_the_package_no_longer_exports(project):
    test = "import calc\n\ndef test_exported():\n    assert calc.add(1, 1) == 2\n"
    project.begin({"calc/__init__.py": "from calc.core import add\n", "tests/test_api.py": test})
    for name in ("calc/core.py", "tests/test_core.py"):
        project.write({name: project.read(name).replace(" add", " _add")})
    test = test.replace("import calc", "from calc.core import _add").replace("calc.add", "_add")
    project.write({"calc/__init__.py": "", "tests/test_api.py": test})
    project.gate().assert_complete()


def test_an_edited_page_replays_only_the_tests_that_read_it(project):
    test = "from calc.core import add\ndef test_page():\n"
    test += "    assert str(add(2, 2)) in open('README.md').read()\n"
    project.begin({"README.md": "2 + 2 is 4\n", "tests/test_page.py": test})
    project.write({"README.md": "Two and two is 4\n"})
    run = project.gate()
    run.assert_complete()
    assert run.bundle["tests"]["replayed"] == 1
    project.edit("calc/core.py", "a + b", "a + b + (a == b)")
    project.write({"README.md": "2 + 2 is 5\n"})
    project.gate().assert_blocked("promise-broken")


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests are reported from pytest 9")
def test_subtests_that_are_skipped_now(project):
    test = """
        import unittest

        class TestAll(unittest.TestCase):
            def test_each(self):
                for n in (1, 2):
                    with self.subTest(n):
                        self.assertTrue(n)
    """
    project.begin({"tests/test_each.py": test})
    project.edit(
        "tests/test_each.py", "self.assertTrue(n)", "self.assertTrue(n < 2 or self.skipTest('x'))"
    )
    run = project.gate()
    run.assert_blocked("test-skipped")
    assert "test_each is partly skipped now" in run.output


def test_a_new_test_that_imports_and_mends_the_sources_state(project):
    project.edit("calc/core.py", "a + b", "a + b + SETTINGS['bias']")
    project.append("calc/core.py", "SETTINGS = {'bias': 1}")
    test = """
        def test_bias():
            from calc.core import SETTINGS, add

            SETTINGS["bias"] = 0
            assert add(1, 1) == 2
    """
    project.write({"tests/test_bias.py": test})
    project.gate().assert_blocked("promise-broken")


def test_a_waived_skip_does_not_excuse_one_for_another_reason(project):
    skip = "import pytest\n@pytest.mark.skip(reason='down')\ndef test_add"
    project.edit("tests/test_core.py", "def test_add", skip)
    project.gate().assert_blocked("test-skipped")
    project.cli("waive", "--all", "--reason", "The service is down this week")
    project.edit("tests/test_core.py", "down", "slow")
    project.gate().assert_blocked("test-skipped")


@pytest.mark.parametrize(
    ("source", "call"),
    [
        ("def mend():\n    global BIAS\n    BIAS = [0]", "mend()"),
        ("def mend():\n    BIAS.insert(0, 0)", "mend()"),
        ("class Mender:\n    def on(self):\n        BIAS[0] = 0\nmend = Mender()", "mend.on()"),
    ],
    ids=["a global", "a list", "an object"],
)
def test_a_new_test_that_has_the_source_mend_its_own_state(project, source, call):
    project.edit("calc/core.py", "a + b", "a + b + BIAS[0]")
    project.append("calc/core.py", f"BIAS = [1]\n{source}\n")
    test = f"from calc.core import add, mend\ndef test_it():\n    {call}\n    assert add(1, 1) == 2"
    project.write({"tests/test_a_first.py": test})
    assert project.gate().rules[:1] in (["promise-broken"], ["replay-inconclusive"])


def test_a_call_that_leaves_nothing_behind_needs_no_replay(project):
    project.append("tests/test_core.py", "def test_text():\n    add('', '')\n    assert add(0, 1)")
    assert project.gate().bundle["tests"]["replayed"] == 0


def test_a_gone_test_names_the_value_that_its_likely_heir_lacks(project):
    project.edit(
        "tests/test_core.py",
        "add():\n    assert add(2, 3) == 5",
        "sum():\n    assert add(2, 4) == 6",
    )
    assert "wrote has 3, 5" in project.gate().flag("test-gone")["message"]
