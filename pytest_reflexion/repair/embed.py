"""The child that matches texts by meaning. It alone waits on the network, and can be cut short.

It reads {"model", "cache", "queries", "texts"} and prints, for each query, the nearest texts as
[index, cosine]. Vectors are kept as they arrive, so a child that is stopped loses none.
"""

import asyncio
import heapq
import json
import math
import operator
import sqlite3
import sys
from array import array
from contextlib import closing
from typing import Any

from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.repair import endpoint
from pytest_reflexion.state import digest

_BATCH = 64
_NEAREST = 10
_SPARE_VECTORS = 500  # of earlier queries, and of texts that have changed


async def _nearest(request: dict[str, Any]) -> list[list[tuple[int, float]]]:
    where, model = endpoint.take(), request["model"]
    queries, texts = ([redact(t)[:2000] or "-" for t in request[k]] for k in ("queries", "texts"))
    keys = {text: digest(where.url, model, text)[:24] for text in [*texts, *queries]}
    with closing(sqlite3.connect(request["cache"], timeout=30)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
        known = dict(cache.execute("SELECT key, vector FROM vectors ORDER BY rowid"))
        if missing := [text for text, key in keys.items() if key not in known]:
            from pytest_reflexion.repair.client import Client, Manner  # slow to import
            from pytest_reflexion.repair.spending import Account

            client = Client(where, Account({}, None, None), Manner(timeout=30))
            for start in range(0, len(missing), _BATCH):
                batch = missing[start : start + _BATCH]
                vectors = map(_unit, await client.embed(model, batch))
                known |= (new := dict(zip((keys[text] for text in batch), vectors, strict=True)))
                with cache:
                    cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", new.items())
            await client.close()
            wanted = set(keys.values())
            spare = [(key,) for key in known if key not in wanted]
            with cache:
                cache.executemany("DELETE FROM vectors WHERE key = ?", spare[:-_SPARE_VECTORS])
    stored = [array("f", known[keys[text]]) for text in texts]
    return [_closest(array("f", known[keys[query]]), stored) for query in queries]


def _unit(vector: list[float]) -> bytes:
    length = math.hypot(*vector) or 1
    return array("f", (part / length for part in vector)).tobytes()


def _closest(query: "array[float]", stored: "list[array[float]]") -> list[tuple[int, float]]:
    cosines = (sum(map(operator.mul, query, vector)) for vector in stored)
    return heapq.nlargest(_NEAREST, enumerate(cosines), key=lambda pair: pair[1])


if __name__ == "__main__":
    try:
        print(json.dumps(asyncio.run(_nearest(json.load(sys.stdin)))))
    except (UserError, sqlite3.Error) as error:
        sys.exit(str(error))
