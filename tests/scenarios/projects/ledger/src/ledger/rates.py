"""Exchange rates from a slow feed."""

import asyncio
from collections.abc import Awaitable, Callable
from decimal import Decimal

Feed = Callable[[str], Awaitable[Decimal]]


class RateUnavailable(RuntimeError):
    """The feed gave no answer."""


class RateCache:
    """Asks the feed once for each currency, retrying a dropped connection."""

    def __init__(self, feed: Feed, attempts: int = 3) -> None:
        self._feed = feed
        self._attempts = attempts
        self._known: dict[str, Decimal] = {}

    async def rate(self, currency: str) -> Decimal:
        if currency not in self._known:
            self._known[currency] = await self._fetch(currency)
        return self._known[currency]

    async def convert(self, cents: int, currency: str) -> int:
        return round(cents * await self.rate(currency))

    async def _fetch(self, currency: str) -> Decimal:
        for _ in range(self._attempts):
            try:
                return await self._feed(currency)
            except ConnectionError:
                await asyncio.sleep(0)
        raise RateUnavailable(currency)
