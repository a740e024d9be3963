"""`reflexion hook`: always exit 0 with one JSON object, since agents take more for a block."""

import argparse
import json
import os
import queue
import sys
import threading
from contextlib import suppress

from pytest_reflexion.agents import stop
from pytest_reflexion.agents.dialects import AGENTS, Call
from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.report.view import plain

LARGEST_INPUT = 16 * 2**20
_PATIENCE = 5  # seconds that the input may pause for


def main(options: argparse.Namespace) -> int:
    agent = AGENTS[options.agent]
    try:
        decision = stop.decide(agent, _call(), options.timeout)
    except Exception as error:  # a fault of ours must not trap the agent, nor pass for a verdict
        why = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        decision = stop.Decision(to_person=plain(redact(f"reflexion: not checked: {why}")))
    if decision.to_person and not agent.tells_person:
        print(decision.to_person, file=sys.stderr)
    print(json.dumps(agent.answer(decision.to_agent, decision.to_person)))
    return 0


def _call() -> Call:
    """Read until the object is whole: a caller may never close its end."""
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[chunks], daemon=True).start()
    content = bytearray()
    with suppress(queue.Empty):
        while chunk := chunks.get(timeout=_PATIENCE):
            content += chunk
            if len(content) > LARGEST_INPUT:
                raise UserError("the hook's input is larger than 16 MiB.")
            if chunk.rstrip().endswith(b"}"):
                with suppress(UserError):
                    return Call.parse(bytes(content))
    return Call.parse(bytes(content))


def _listen(chunks: queue.SimpleQueue[bytes]) -> None:
    with suppress(OSError):
        while chunk := os.read(0, 2**20):
            chunks.put(chunk)
    chunks.put(b"")
