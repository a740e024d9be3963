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
