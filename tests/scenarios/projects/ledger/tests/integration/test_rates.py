from decimal import Decimal

import pytest

from ledger.rates import RateCache, RateUnavailable


class FakeFeed:
    def __init__(self, drops=0):
        self.drops = drops
        self.calls = 0

    async def __call__(self, currency):
        self.calls += 1
        if self.calls <= self.drops:
            raise ConnectionError
        return {"EUR": Decimal("1.087"), "GBP": Decimal("1.25")}[currency]


async def test_convert_rounds_to_the_nearest_cent():
    assert await RateCache(FakeFeed()).convert(999, "EUR") == 1086


async def test_feed_is_asked_once():
    feed = FakeFeed()
    cache = RateCache(feed)
    await cache.rate("GBP")
    await cache.rate("GBP")
    assert feed.calls == 1


async def test_third_attempt_counts():
    assert await RateCache(FakeFeed(drops=2)).rate("GBP") == Decimal("1.25")


async def test_gives_up():
    with pytest.raises(RateUnavailable):
        await RateCache(FakeFeed(drops=3)).rate("GBP")
