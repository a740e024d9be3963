"""What is kept as the cure, with real pytest runs: the trace is the point."""

from xml.etree import ElementTree

from tests.memory.bench import BAD, CORE, GOOD


def known_fix(project, break_it, mend_it, **options):
    """Fail, pass, and fail again. Return the hint."""
    for step, status in ((break_it, True), (mend_it, False), (break_it, True)):
        step()
        run = project.gate(**options)
        assert bool(run.bundle["failures"]) == status, run.output
    assert len(run.hints("known-fix")) == 1, run.output
    return run.hints("known-fix")[0]


def test_a_fix_is_learned_shown_everywhere_and_applied(project):
    project.edit(CORE, GOOD, BAD)
    assert project.gate().hints("known-fix") == []
    project.edit(CORE, BAD, GOOD)
    project.edit(CORE, "a + b", "b + a")
    assert "Remembered what cured test_offset" in project.gate().output

    project.edit(CORE, GOOD, BAD)
    run = project.gate("--junitxml=../junit.xml", "--junit-prefix=ci.linux")
    (hint,) = run.hints("known-fix")
    assert hint.endswith(f"calc/core.py\n  - return {BAD}\n  + return {GOOD}")
    assert "known fix for test_offset" in run.output
    (failed,) = ElementTree.parse(project.root.parent / "junit.xml").iter("failure")
    assert failed.text.endswith(f"reflexion, known-fix:\n{hint}")
    warning = "reflexion: warning: calc/core.py: this undoes the fix that cured test_offset"
    assert run.output.index(warning) < run.output.index("[100%]")
    assert run.flag("fix-undone")["line"] == 6

    assert project.cli("note", "--lesson", "Pages count from 1.").status == 0
    assert "Pages count from 1." in project.cli("memory", "show", "test_offset").output
    command = hint.partition("\n")[0].partition(": reflexion ")[2]
    assert project.cli(*command.split()).status == 0
    project.gate().assert_complete()
    assert "worked 2 times" in project.cli("memory", "show", "test_offset").output


def test_a_package_is_a_fix(project, tmp_path):
    project.begin({"tests/test_paint.py": "def test_paint():\n    import paint\n"})
    site = tmp_path / "lib" / "site-packages"
    site.mkdir(parents=True)
    store = tmp_path / "not-installed"
    files = {
        "paint.py": "",
        "py_paint-2.1.dist-info/METADATA": "Name: py-paint\nVersion: 2.1\n",
        "py_paint-2.1.dist-info/RECORD": "paint.py,,\n",
        "unused-1.0.dist-info/METADATA": "Name: unused\nVersion: 1.0\n",
    }
    for name, text in files.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text)

    def uninstall():
        site.rename(store)
        site.mkdir()

    def install():
        site.rmdir()
        store.rename(site)

    hint = known_fix(project, uninstall, install, env={"PYTHONPATH": site})
    assert hint.split("\n")[1:] == ["install the package py-paint 2.1"]


def test_a_pytest_setting_is_a_fix(project):
    project.write({"helpers/shapes.py": "SIDES = 3\n"})
    project.write({"tests/test_shapes.py": "def test_sides():\n    import shapes\n"})
    broken = project.read("pyproject.toml")
    mended = broken.replace('["."]', '[".", "helpers"]') + '\n[tool.other]\nname = "unrelated"\n'
    hint = known_fix(
        project,
        lambda: project.write({"pyproject.toml": broken}),
        lambda: project.write({"pyproject.toml": mended}),
    )
    assert '+ pythonpath = [".", "helpers"]' in hint
    assert "unrelated" not in hint


def test_of_an_ignored_file_only_the_name_is_kept(project, bench):
    test = """
        from pathlib import Path


        def test_region():
            assert Path("local.cfg").read_text().startswith("region")
    """
    project.begin({".gitignore": "__pycache__/\n*.cfg\n", "tests/test_local.py": test})
    hint = known_fix(
        project,
        lambda: (project.root / "local.cfg").unlink(missing_ok=True),
        lambda: project.write({"local.cfg": "region = far-north\n", "other.cfg": "unread\n"}),
    )
    assert hint.split("\n")[1:] == ["create the file local.cfg"]
    assert not [path for path, content in bench.written().items() if b"far-north" in content]


def test_a_message_that_is_not_utf8_costs_neither_verdict_nor_memory(project):
    project.edit(CORE, f"return {GOOD}", 'raise OSError("caf\\udce9")')
    run = project.gate()
    run.assert_blocked("test-failed")
    assert run.bundle["notes"] == []
    assert run.bundle["failures"][0]["id"]
