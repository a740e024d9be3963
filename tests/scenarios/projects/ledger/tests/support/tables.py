import csv
import json
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"


def csv_rows(name):
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def json_rows(name):
    return json.loads((DATA / name).read_text("utf-8"))
