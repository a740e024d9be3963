"""`reflexion hook`: always exit 0 with one JSON object, since agents take more for a block."""

import argparse
import importlib
import json
import os
import queue
import sys
import threading
import time
from contextlib import suppress

from pytest_reflexion.agents.dialects import AGENTS, Agent, Call, Decision
from pytest_reflexion.change import tree
from pytest_reflexion.change.git import Repository
from pytest_reflexion.errors import UserError
from pytest_reflexion.state import find_root

LARGEST_INPUT = 16 * 2**20
_PATIENCE = 5  # seconds that the input may pause for


def main(options: argparse.Namespace) -> int:
    agent = AGENTS[options.agent]
    try:
        decision = _decide(agent, _call(), deadline=time.monotonic() + options.timeout)
    except Exception as error:  # a fault of ours must not trap the agent, nor pass for a verdict
        from pytest_reflexion.redact import redact
        from pytest_reflexion.report.view import plain

        why = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        decision = Decision(to_person=plain(redact(f"reflexion: not checked: {why}")))
    if decision.to_person and not agent.tells_person:
        print(decision.to_person, file=sys.stderr)
    print(json.dumps(agent.answer(decision.to_agent, decision.to_person)))
    return 0


def _decide(agent: Agent, call: Call, deadline: float) -> Decision:
    if call.event == "other" or not (folder := call.workplace()):
        return Decision()
    # This runs after every reply, so the rest is imported while git lists the files.
    rest = "pytest_reflexion.agents.stop"
    importing = threading.Thread(target=importlib.import_module, args=[rest])
    importing.start()
    now = tree.working(Repository(find_root(folder)))
    importing.join()
    from pytest_reflexion.agents import stop

    return stop.decide(agent, call, folder, now, deadline)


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
