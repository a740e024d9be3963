from tests.run.helpers import configure


def test_a_test_outside_the_suite_cannot_go_in_silence(project):
    configure(project, "suite = '-k add'")
    project.edit("tests/test_core.py", "add(2, 3) == 5", "add(3, 3) == 6")
    assert project.gate("-k", "add").warnings == []
    project.edit("tests/test_core.py", "assert offset(3, 10) == 20", "pass")
    for _ in ("replayed", "cached"):
        assert (
            "test_offset is edited"
            in project.gate("-k", "add").flag("promise-unchecked")["message"]
        )
