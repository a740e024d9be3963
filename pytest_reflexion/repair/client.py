"""Requests to an OpenAI-compatible endpoint. Nothing else imports `openai`."""

import asyncio
import time
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pytest_reflexion.errors import UserError
from pytest_reflexion.redact import redact
from pytest_reflexion.repair.endpoint import OWN_KEY, Endpoint
from pytest_reflexion.repair.spending import Account, BadReply, Halt, Tokens
from pytest_reflexion.report import tokens

try:
    import openai
    from aiolimiter import AsyncLimiter
except ImportError as error:
    raise UserError(
        "a model needs the extra `llm`. Install pytest-reflexion again, with [llm] after it."
    ) from error


RETRIES = 3  # the client's own, which obey Retry-After
LONGEST_REPLY = 2**18  # characters
_LONGEST_BACKOFF, _LONGEST_RETRY_AFTER = 9, 121  # seconds that the client may pause for
_DEADLINE: ContextVar[asyncio.Timeout] = ContextVar("deadline")


@dataclass(frozen=True)
class Manner:
    timeout: float = 300
    per_minute: int | None = None
    reply_tokens: int | None = None
    temperature: float | None = None


class Client:
    def __init__(self, endpoint: Endpoint, account: Account, manner: Manner) -> None:
        if endpoint.is_openai and not endpoint.key:
            raise UserError(f"set {endpoint.key_variable}, or name an endpoint with --base-url.")
        self._endpoint, self._account, self._manner = endpoint, account, manner
        # One at a time, evenly: a bucket that held a minute's worth would let twice that through.
        self._limiter = AsyncLimiter(1, 60 / manner.per_minute) if manner.per_minute else None
        self._clients: dict[str, openai.AsyncOpenAI] = {}
        # OpenAI's newer models refuse the old name, and many other servers ignore the new one.
        self._cap_name = "max_completion_tokens" if endpoint.is_openai else "max_tokens"

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    async def ask(self, model: str, messages: list[dict[str, str]]) -> str:
        size = sum(tokens.estimate(message["content"]) for message in messages)
        async with self._account.allowance(model, size, self._manner.reply_tokens) as cap:
            began = time.monotonic()
            try:
                answer = await self._complete(model, messages, cap)
            except (openai.OpenAIError, TimeoutError) as error:
                if isinstance(error, openai.APITimeoutError | TimeoutError):
                    self._account.add(model, Tokens(size), estimated=True)  # it may be billed
                raise Halt(self._explain(error)) from error
            finally:
                self._account.usage[model].seconds += time.monotonic() - began
            choice = _at(answer, "choices", 0)
            text = _at(choice, "message", "content")
            text = text if isinstance(text, str) else ""
            self._count(model, answer, Tokens(size, tokens.estimate(text[:LONGEST_REPLY])))
        if choice is None:
            raise BadReply(f"the answer of {self._endpoint.host} was not a chat completion")
        if _at(choice, "finish_reason") == "length" or len(text) > LONGEST_REPLY:
            raise BadReply("the reply was cut off at its length limit")
        # Some reasoning models think aloud, with drafts of code.
        if not (text := text.rpartition("</think>")[2].strip("\r\n")).strip():
            refused = _at(choice, "message", "refusal")
            raise BadReply("the model refused" if refused else "the reply was empty")
        return text

    async def embed(self, model: str, texts: list[str]) -> list[list[float]]:
        create = self._client(model).embeddings.create
        try:
            answer = await create(model=model, input=texts, encoding_format="float")
            by_index = {each.index: [*map(float, each.embedding)] for each in answer.data}
            return [by_index[index] for index in range(len(texts))]
        except openai.OpenAIError as error:
            raise Halt(self._explain(error)) from error
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            raise Halt(f"the answer of {self._endpoint.host} held no embeddings") from error

    async def _complete(
        self, model: str, messages: list[dict[str, str]], cap: int | None
    ) -> object:
        """The body, unchecked. None where it is not JSON."""
        given = {"messages": messages, self._cap_name: cap, "temperature": self._manner.temperature}
        options: dict[str, Any] = {name: v for name, v in given.items() if v is not None}
        create = self._client(model).chat.completions.with_raw_response.create
        try:
            async with asyncio.timeout(None) as deadline:
                _DEADLINE.set(deadline)
                response = await create(model=model, **options)
            return response.http_response.json()
        except openai.BadRequestError as error:
            if "max_tokens" not in options or "max_completion_tokens" not in error.message:
                raise
            self._cap_name = "max_completion_tokens"
            return await self._complete(model, messages, cap)
        except (ValueError, RecursionError):
            return None

    def _client(self, model: str) -> openai.AsyncOpenAI:
        async def before_each_request(_: object) -> None:
            """Here, below the client's retries, so that they too are limited and counted."""
            _allow(None)
            if self._limiter:
                began = time.monotonic()
                await self._limiter.acquire()
                self._account.usage[model].seconds -= time.monotonic() - began
            self._account.usage[model].requests += 1
            # The client's own time-out starts anew with every byte that trickles in.
            _allow(self._manner.timeout + _LONGEST_BACKOFF)

        async def after_its_headers(response: Any) -> None:
            if response.status_code != 200:
                _allow(self._manner.timeout + _LONGEST_RETRY_AFTER)

        if model not in self._clients:
            hooks: dict[str, Any] = {
                "request": [before_each_request],
                "response": [after_its_headers],
            }
            self._clients[model] = openai.AsyncOpenAI(
                base_url=self._endpoint.url,
                api_key=self._endpoint.key or "none",  # it insists on one
                organization=self._endpoint.account.get("organization"),
                project=self._endpoint.account.get("project"),
                timeout=self._manner.timeout,
                max_retries=RETRIES,
                http_client=openai.DefaultAsyncHttpxClient(
                    event_hooks=hooks, follow_redirects=False
                ),
            )
        return self._clients[model]

    def _count(self, model: str, answer: object, estimate: Tokens) -> None:
        usage = _at(answer, "usage")
        counts = [_at(usage, "prompt_tokens"), _at(usage, "completion_tokens")]
        counts.append(_at(usage, "prompt_tokens_details", "cached_tokens") or 0)
        known = all(type(count) is int and count >= 0 for count in counts)
        self._account.add(model, Tokens(*counts) if known else estimate, estimated=not known)

    def _explain(self, error: Exception) -> str:
        host, variable = self._endpoint.host, self._endpoint.key_variable
        if isinstance(error, openai.APITimeoutError | TimeoutError):
            return f"{host} gave no answer within {self._manner.timeout:g} s. Raise --timeout"
        if not isinstance(error, openai.APIStatusError):
            return f"{host} cannot be reached ({error.__cause__ or error}). Check --base-url"
        status = error.status_code
        if status in (401, 403):  # its words may repeat a part of the key
            if self._endpoint.key:
                return f"{host} refused the key in {variable} ({status})"
            return f"{host} wants a key ({status}). Set {OWN_KEY}, or give --api-key-env NAME"
        if status < 400:
            return f"{host} redirects elsewhere ({status}), which is not followed. Check --base-url"
        advice = {404: "Check --base-url and the model's name", 429: "Lower --rpm, or wait"}
        advice |= dict.fromkeys(
            [400, 413, 422], "If it is too long, lower --context or --reply-tokens"
        )
        said = " ".join(redact(error.message).split())[:200]
        return f"{host} answered {status} ({said}). {advice.get(status, 'Try again later')}"


def _allow(seconds: float | None) -> None:
    if deadline := _DEADLINE.get(None):
        deadline.reschedule(seconds and asyncio.get_running_loop().time() + seconds)


def _at(value: Any, *path: str | int) -> Any:
    """A body with status 200 may hold anything."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
