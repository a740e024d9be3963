"""Add hints to the JUnit XML that pytest wrote, where CI services show them beside the failure."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytest_reflexion.report.view import plain
from pytest_reflexion.state import write_atomically


def add_hints(file: str, failures: list[Mapping[str, Any]]) -> list[str]:
    """Return a note if the file could not be changed."""
    hints = {_address(f["nodeid"]): f["hints"] for f in failures if f["hints"]}
    if not hints:
        return []
    from xml.etree import ElementTree

    try:
        root = ElementTree.parse(file).getroot()
        for case in root.iter("testcase"):
            parts = f"{case.get('classname')}.{case.get('name')}".split(".")
            # `--junit-prefix` puts a name of its own in front.
            endings = (".".join(parts[start:]) for start in range(len(parts)))
            found: list[Any] = next((hints[address] for address in endings if address in hints), [])
            for outcome in (*case.findall("failure"), *case.findall("error")):
                said = (f"\n\nreflexion, {hint['kind']}:\n{plain(hint['text'])}" for hint in found)
                outcome.text = (outcome.text or "") + re.sub("[\ufffe\uffff]", "?", "".join(said))
        write_atomically(Path(file), ElementTree.tostring(root, "utf-8", xml_declaration=True))
    except (OSError, ElementTree.ParseError) as error:
        return [f"The hints could not be added to the JUnit report: {error}"]
    return []


def _address(nodeid: str) -> str:
    name, bracket, case = nodeid.partition("[")
    return re.sub(r"\.py(?=::|$)", "", name).replace("/", ".").replace("::", ".") + bracket + case
