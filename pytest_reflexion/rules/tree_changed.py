"""Files of the project changed while the tests were running.

The results are then of no one tree. A test that rewrites its own golden file always passes.

    GOLDEN.write_text(render(cart))

Have tests write under `tmp_path`. If you saved a file during the run, just run again.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.flags import some
from pytest_reflexion.rules.rule import Sighting, rule


@rule("tree-changed", "run again. If a test writes there, have it write under tmp_path.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    if paths := evidence.changed_during_run:
        yield Sighting(paths[0], None, f"{some(paths)} changed during the run", paths)
