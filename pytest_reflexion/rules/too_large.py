"""A changed Python file is too large, or too deeply nested, for the gate to read.

The rules about coverage and hollow code would see nothing in it. The limits are 4 MiB, and 1,000
levels, of which a chain of `elif` or `+` takes one for each link.

    TABLE = [...]    # 200,000 generated lines

Split it, or keep its data in a data file. Generated code can be listed under `exclude`.
"""

from collections.abc import Iterator

from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("too-large", "split it, or list it under `exclude` if it is generated.")
def check(evidence: Evidence) -> Iterator[Sighting]:
    for file in evidence.change.files:
        if file.is_python and file.new.excess:
            message = f"it is {file.new.excess}, so it was not read"
            yield Sighting(file.path, None, message, evidence.change.after.blobs[file.path])
