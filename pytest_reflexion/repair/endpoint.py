"""Where requests go, and with which key.

Only the command line and the environment decide. No file of a repository is read for it, so
neither a clone nor the change under judgement can send prompts or a key elsewhere.
"""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pytest_reflexion import redact
from pytest_reflexion.errors import UserError

OPENAI = "https://api.openai.com/v1"
OWN_KEY = "REFLEXION_API_KEY"
_SHORTEST_KEY = 8  # shorter ones are placeholders, and stand in ordinary text too


@dataclass(frozen=True)
class Endpoint:
    url: str
    key_variable: str
    key: str = field(repr=False)
    account: dict[str, str] = field(default_factory=dict, repr=False)  # for OpenAI's own service
    withheld: tuple[str, ...] = field(default=(), repr=False)  # every key that was in sight

    @property
    def is_openai(self) -> bool:
        return self.url.rstrip("/") == OPENAI

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]


def take(url: str | None = None, key_variable: str | None = None) -> Endpoint:
    """Read the endpoint, and take every key out of the environment that our children inherit.

    That also keeps the client from sending OpenAI's key, ids and headers to any other address.
    """
    paired = os.environ.get("OPENAI_BASE_URL") or OPENAI  # what OPENAI_API_KEY is meant for
    url = url or os.environ.get("REFLEXION_BASE_URL") or paired
    _require_address(url)
    if key_variable and not os.environ.get(key_variable):
        raise UserError("--api-key-env names a variable that is not set. Give its name, not a key.")
    is_paired = url.rstrip("/") == paired.rstrip("/") and not os.environ.get(OWN_KEY)
    variable = key_variable or ("OPENAI_API_KEY" if is_paired else OWN_KEY)
    keys = [os.environ.get(name, "").strip() for name in (variable, OWN_KEY, "OPENAI_API_KEY")]
    ids = {"organization": "OPENAI_ORG_ID", "project": "OPENAI_PROJECT_ID"}
    account = {part: os.environ[name] for part, name in ids.items() if name in os.environ}
    withheld = tuple(key for key in keys if len(key) >= _SHORTEST_KEY)
    for name, value in list(os.environ.items()):
        is_ours = name in (variable, OWN_KEY, "REFLEXION_EMBEDDING_MODEL", "REFLEXION_BASE_URL")
        if is_ours or name.startswith("OPENAI_") or any(key in value for key in withheld):
            redact.include_variable(name, os.environ.pop(name))
    for key in withheld:
        redact.include_variable(OWN_KEY, key)
    if not (keys[0].isascii() and keys[0].isprintable()):
        raise UserError(f"{variable} holds characters that no key has. Copy it again.")
    return Endpoint(url, variable, keys[0], account if url.rstrip("/") == OPENAI else {}, withheld)


def _require_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable():
        raise UserError("the endpoint is not an address such as http://localhost:8000/v1.")
