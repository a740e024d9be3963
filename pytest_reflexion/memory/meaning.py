"""Matching by meaning, for a user who has named an embeddings model."""

import json
import os
import sys

from pytest_reflexion import process
from pytest_reflexion.errors import UserError
from pytest_reflexion.memory.records import Entry, gist
from pytest_reflexion.memory.store import Store
from pytest_reflexion.redact import known_secrets, redact

MODEL_VARIABLE = "REFLEXION_EMBEDDING_MODEL"
MOST_ENTRIES = 2000  # those last used, of the ones with a fix or a note


def nearest(store: Store, queries: list[str], least: float, patience: float) -> list[list[Entry]]:
    """For each query, the entries whose cosine with it is at least `least`, the closest first."""
    model = os.environ.get(MODEL_VARIABLE)
    entries = store.entries(valuable_only=True, most=MOST_ENTRIES) if model and queries else []
    if not (entries and store.path):
        return [[] for _ in queries]
    secrets = known_secrets()
    # What failed and what was noted of it are asked about in different words.
    texts = [
        (e, text)
        for e in entries
        for text in (gist(e.message), " ".join(e.reflection.values()))
        if text
    ]
    request = {
        "model": model,
        "cache": str(store.path.with_name("vectors.db")),
        "queries": [redact(query, secrets) for query in queries],
        "texts": [redact(text, secrets) for _, text in texts],
    }
    child = [sys.executable, "-P", "-m", "pytest_reflexion.repair.embed"]
    result = process.run(
        child, store.path.parent, timeout=patience, stdin=json.dumps(request).encode()
    )
    if result.status != 0:
        raise UserError(f"Nothing was matched by meaning: {redact(result.last_words(1))}.")
    found = [
        [texts[n][0] for n, cosine in pairs if cosine >= least]
        for pairs in json.loads(result.stdout)
    ]
    return [list({entry.signature: entry for entry in each}.values()) for each in found]
