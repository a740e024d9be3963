"""What each model has cost, and the limits on that."""

import asyncio
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

from pytest_reflexion.errors import UserError

_SHORTEST_REPLY = 50  # tokens; with room for less, a request is not worth sending
_LONGEST_REPLY = 4096  # what is set aside for one under a limit, unless the user says


class Halt(UserError):
    """No further request can help: a limit is reached, or the endpoint cannot be used."""


class BadReply(Exception):
    """The answer is of no use, but another may be."""


class Price(NamedTuple):
    """For a million tokens."""

    prompt: float
    completion: float
    cached: float

    def of(self, used: "Tokens") -> float:
        fresh = used.prompt - used.cached
        spent = fresh * self.prompt + used.cached * self.cached + used.completion * self.completion
        return spent / 1e6


class Tokens(NamedTuple):
    prompt: int = 0
    completion: int = 0
    cached: int = 0  # of the prompt's


@dataclass
class Usage:
    requests: int = 0  # the client's retries included
    seconds: float = 0
    tokens: Tokens = Tokens()  # noqa: RUF009 (a tuple)
    estimated: bool = False  # an answer came without its usage, or never came


class Account:
    def __init__(
        self, prices: Mapping[str, Price], most_tokens: int | None, most_money: float | None
    ) -> None:
        self._prices, self._most_tokens, self._most_money = prices, most_tokens, most_money
        self.usage: dict[str, Usage] = defaultdict(Usage)
        self._held: list[tuple[str, Tokens]] = []  # for requests that are under way
        self._settled = asyncio.Condition()

    def add(self, model: str, used: Tokens, *, estimated: bool) -> None:
        usage = self.usage[model]
        usage.tokens = Tokens(*map(sum, zip(usage.tokens, used, strict=True)))
        usage.estimated |= estimated

    @asynccontextmanager
    async def allowance(
        self, model: str, prompt: int, reply: int | None
    ) -> AsyncIterator[int | None]:
        """Set a request's cost aside, and yield how long its reply may be."""
        if self._most_tokens is None and self._most_money is None:
            yield reply
            return
        wanted = reply or _LONGEST_REPLY
        async with self._settled:
            await self._settled.wait_for(
                lambda: not self._held or self._room(model, prompt)[0] >= wanted
            )
            room, limit = self._room(model, prompt)
            if room < min(_SHORTEST_REPLY, wanted):
                raise Halt(f"another request could pass the limit of {limit}")
            self._held.append(held := (model, Tokens(prompt, int(min(room, wanted)))))
        try:
            yield held[1].completion
        finally:
            async with self._settled:
                self._held.remove(held)
                self._settled.notify_all()

    def report(self) -> list[dict[str, object]]:
        """None stands for unknown: an estimate serves the limits, and is never shown."""
        return [
            {
                "model": model,
                "requests": usage.requests,
                "prompt_tokens": None if usage.estimated else usage.tokens.prompt,
                "completion_tokens": None if usage.estimated else usage.tokens.completion,
                "seconds": round(usage.seconds, 2),
                "cost": price.of(usage.tokens) if price and not usage.estimated else None,
            }
            for model, usage in self.usage.items()
            for price in [self._prices.get(model)]
        ]

    def _room(self, model: str, prompt: int) -> tuple[float, str]:
        """Tokens left for a reply to this prompt, with the limit that leaves the fewest."""
        spent = [(name, usage.tokens) for name, usage in self.usage.items()]
        spent += [*self._held, (model, Tokens(prompt))]
        rooms = [(math.inf, "")]
        if self._most_tokens is not None:
            used = sum(tokens.prompt + tokens.completion for _, tokens in spent)
            rooms.append((self._most_tokens - used, f"{self._most_tokens:,} tokens"))
        if self._most_money is not None:
            left = self._most_money - sum(self._prices[name].of(tokens) for name, tokens in spent)
            each = self._prices[model].completion / 1e6
            room = left / each if each else math.copysign(math.inf, left)
            rooms.append((room, f"{self._most_money:g} in cost"))
        return min(rooms)
