"""Check that four shards of a published project merge to what one run gives."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks import projects
from benchmarks.checkout import Checkout, Json, output
from benchmarks.projects import Project

PARTS = 4
UNTESTED = """
def _untested(number: int) -> int:
    double = number * 2
    triple = number * 3
    total = double + triple
    total -= number
    return total
"""


def outcome(evidence: Json) -> Json:
    counts = evidence["tests"]["counts"]
    flags = [flag["id"] for flag in evidence["flags"]]
    coverage = evidence["coverage"] | {"change_from_base": None}
    return {"verdict": evidence["verdict"], "counts": counts, "flags": flags, "coverage": coverage}


def merged(checkout: Checkout) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.json") for number in range(1, PARTS + 1)]
        for file in files:
            checkout.pytest(
                f"--splits={PARTS}", f"--group={file.stem}", f"--reflexion-shard={file}"
            )
        result = checkout.run("reflexion", "merge", f"--parts={PARTS}", *files)
    bundle = checkout.root / ".reflexion/evidence.json"
    if not bundle.exists():
        raise SystemExit(output(result))
    return json.loads(bundle.read_bytes())


def agrees(project: Project, checkout: Checkout, addition: str) -> bool:
    old, template = project.rewrite
    with checkout.scratch():
        text = "\n".join(checkout.read(project.source)).replace(old, template.format(1), 1)
        checkout.write(project.source, (text + addition).split("\n"))
        whole, parts = outcome(checkout.judge("--reflexion")[1] or {}), outcome(merged(checkout))
    for name, seen in (("one run", whole), (f"{PARTS} shards", parts)):
        figures = f"{seen['counts']}, coverage {seen['coverage']['total']:.3f}%"
        print(f"{project.name}, {name}: {seen['verdict']}, {figures}, flags {seen['flags']}")
    return whole == parts


def main() -> None:
    options = projects.parser(__doc__, default=["click", "marshmallow", "tomlkit"]).parse_args()
    results = [
        agrees(project, checkout, addition)
        for project, checkout in projects.prepared(options)
        for addition in ("", f"\n{UNTESTED}")
    ]
    print(f"{sum(results)} of {len(results)} agree")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
