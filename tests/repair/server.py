"""A scripted OpenAI-compatible endpoint on loopback."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100}


@dataclass
class Raw:
    body: str = "{}"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Request:
    body: dict
    headers: dict
    time: float

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


def completion(text, finish="stop", usage=USAGE, delay=0):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text},
    }
    return Raw(json.dumps({"choices": [choice], "usage": usage}), delay=delay)


def edit(path, old, new):
    return f"{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


class Server(ThreadingHTTPServer):
    """Each step of `script` is a reply, a `Raw`, or a function of the request. The last repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = [""], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
        self.server.requests.append(request)
        script = self.server.script
        step = script.pop(0) if len(script) > 1 else script[0]
        step = step(request) if callable(step) else step
        raw = step if isinstance(step, Raw) else completion(step)
        time.sleep(raw.delay)
        with suppress(OSError):  # the client may have given up
            self.send_response(raw.status)
            for name, value in ({"Content-Type": "application/json"} | raw.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(raw.body.encode())

    def log_message(self, *_):
        pass
