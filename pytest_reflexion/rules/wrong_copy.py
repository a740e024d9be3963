"""The tests ran against code that is not this tree's.

An installed copy, as under tox, is fine while its content is the same as the tree's.
So is cached bytecode, which Python keeps using after an edit of the same size and second.

    pip install .    # and then the source was edited

Install the project again, or install it editable: `pip install -e .`
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.rules.rule import Sighting, rule


@rule("wrong-copy", "install this tree, as with `pip install -e .`, and run again.", waivable=False)
def check(evidence: Evidence) -> Iterator[Sighting]:
    if paths := sorted(evidence.stale_copies):
        file = evidence.stale_copies[paths[0]]
        step = "run again: that bytecode is deleted now." if file.endswith(".pyc") else None
        message = f"the tests ran a different {some(paths)}: {file}"
        yield Sighting(paths[0], None, message, paths, next_step=step)
    tests = {test.path for test in evidence.run.tests.values()}
    if tests and not any(path in evidence.change.after for path in tests):
        yield Sighting(
            None,
            None,
            f"the tests ({some(sorted(tests), 1)}) are ignored by git, or outside the repository",
            next_step="put the project in a repository of its own, or stop ignoring it.",
        )
