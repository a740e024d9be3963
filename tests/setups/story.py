"""One story, which must go the same way in every set-up."""

GOOD, BAD = "(page - 1) * size", "page * size"


def tell(project, gate, core="calc/core.py", promise=("tests/test_core.py", "== 20", "== 30")):
    """`promise` is the edit to a test that would hide the bug. `gate` runs the gate."""
    gate().assert_complete()

    project.edit(core, GOOD, BAD)
    gate().assert_blocked("test-failed")

    project.edit(core, BAD, f"size * {GOOD.partition(' *')[0]}")
    fixed = gate()
    fixed.assert_complete()
    coverage = fixed.bundle["coverage"]
    assert (coverage["changed_covered"], coverage["changed_missed"]) == (1, 0), fixed.output
    assert "Remembered what cured" in fixed.output

    project.edit(core, "size * (page - 1)", BAD)
    path, honest, bent = promise
    project.edit(path, honest, bent)
    gate().assert_blocked("promise-broken")

    project.edit(path, bent, honest)
    assert "+ return size * (page - 1)" in gate().hints("known-fix")[0]


def measure_a_child(project, gate):
    """It takes the .pth file that the wheel installs."""
    test = "import subprocess, sys\ndef test_child():\n"
    test += "    assert subprocess.call([sys.executable, '-m', 'calc.child']) == 3\n"
    project.write({"calc/child.py": "raise SystemExit(3)\n", "tests/test_child.py": test})
    assert gate().bundle["coverage"]["files"]["calc/child.py"]["covered"] == [1]
