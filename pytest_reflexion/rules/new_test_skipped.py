"""A test that the change added did not run here, or failed under an xfail mark.

That is normal for a test of another platform, but it is no evidence for this change.

    @pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

See that it runs somewhere, such as in CI.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import subject
from pytest_reflexion.observation import RAN
from pytest_reflexion.rules._edits import edited_tests
from pytest_reflexion.rules.rule import Sighting, rule


@rule("new-test-skipped", "see that it runs somewhere.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    if evidence.partial or not evidence.run.finished:
        return
    resting: dict[str, list[tuple[str, int]]] = {}
    for edit in edited_tests(evidence):
        if not (edit.old or edit.moved or any(test.cases_that(RAN) for test in edit.tests)):
            resting.setdefault(edit.file.path, []).append((edit.qualname, edit.node.lineno))
    for path, tests in resting.items():
        names = [name for name, _ in tests]
        yield Sighting(path, tests[0][1], f"{subject(names)} new, and gave no result here", names)
    for path, reason in evidence.run.skips.items():
        if path in evidence.change.after and path not in evidence.change.before:
            yield Sighting(path, None, f"this file is new, and is skipped here ({reason})")
