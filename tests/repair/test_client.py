"""The client, against a server that misbehaves."""

import asyncio
import os
from unittest import mock

import pytest

from pytest_reflexion.errors import UserError
from pytest_reflexion.repair import endpoint
from pytest_reflexion.repair.client import Client, Manner
from pytest_reflexion.repair.spending import Account, BadReply, Halt, Price
from tests.repair.server import Raw, completion
from tests.repair.test_loop import RIGHT

AT_ONCE = {"retry-after-ms": "1"}


def ask(server, account=None, times=1, **manner):
    async def asking():
        where = endpoint.Endpoint(server.url, "MY_KEY", "key")
        client = Client(where, account or Account({}, None, None), Manner(**manner))
        try:
            messages = [{"role": "user", "content": "Hello"}]
            return await asyncio.gather(*(client.ask("m", messages) for _ in range(times)))
        finally:
            await client.close()

    return asyncio.run(asking())


def test_retries_obey_retry_after_and_the_rate_and_are_counted(server):
    server.script = [
        Raw(status=429, headers={"Retry-After": "1"}),
        Raw(status=503, headers=AT_ONCE),
        "Hi",
    ]
    account = Account({}, None, None)
    assert ask(server, account, per_minute=120) == ["Hi"]
    first, second, third = (request.time for request in server.requests)
    assert (second - first >= 1, third - second > 0.25) == (True, True)
    assert account.report()[0]["requests"] == 3


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        (Raw(status=500, headers=AT_ONCE), "answered 500", 4),
        (Raw(status=429, headers={"Retry-After": "9999"}), "Lower --rpm", 1),
        (Raw(status=401), "refused the key in MY_KEY", 1),
        (Raw(status=404), "the model's name", 1),
        (Raw(status=307, headers={"Location": "/elsewhere"}), "not followed", 1),
        (Raw(delay=2), "no answer within 0.5 s", 4),
    ],
    ids=["5xx", "429", "key", "404", "redirect", "time-out"],
)
def test_what_no_retry_mends_gets_a_clear_message(server, answer, message, requests):
    server.script = [answer]
    with pytest.raises(Halt, match=message):
        ask(server, timeout=0.5 if answer.delay else 60)
    assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Raw("{}"), "not a chat completion"),
        (Raw("{"), "not a chat completion"),
        (Raw("<html>", headers={"Content-Type": "text/html"}), "not a chat completion"),
        (Raw('{"choices": [7], "usage": []}'), "empty"),
        (completion(None), "empty"),
        (completion("def a", finish="length"), "cut off"),
    ],
    ids=["bare", "broken", "html", "odd", "none", "cut"],
)
def test_an_answer_of_no_use(server, answer, message):
    server.script = [answer]
    with pytest.raises(BadReply, match=message):
        ask(server)


def test_the_loop_retries_bad_replies_and_keeps_its_work_when_the_endpoint_fails(
    broken, server, fix
):
    broken.edit("calc/core.py", "page - 1", "page")
    server.script = [Raw("{"), completion(RIGHT, finish="length"), RIGHT, Raw(status=401)]
    run = fix("--task=Mend it", env={"OPENAI_API_KEY": "sk-meant-for-another-host"})
    assert run.status == 1
    assert "wants a key (401). Set REFLEXION_API_KEY" in run.output
    assert "+    return b + a" in broken.read(".reflexion/fix.patch")
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer none"}


def test_cost_comes_from_the_usage_or_is_unknown(server):
    cached = {
        "prompt_tokens": 1000,
        "completion_tokens": 10,
        "prompt_tokens_details": {"cached_tokens": 500},
    }
    server.script = [completion("Hi", usage=cached), completion("Hi", usage=None)]
    account = Account({"m": Price(2, 100, 1)}, None, None)
    ask(server, account)
    assert account.report()[0]["cost"] == pytest.approx((500 * 2 + 500 + 10 * 100) / 1e6)
    ask(server, account)
    assert [account.report()[0][key] for key in ("prompt_tokens", "cost")] == [None, None]


@pytest.mark.parametrize("limits", [(2220, None), (None, 0.00222)], ids=["tokens", "money"])
def test_requests_side_by_side_keep_to_a_limit(server, limits):
    server.script = ["Hi"]
    with pytest.raises(Halt, match="could pass the limit"):
        ask(server, Account({"m": Price(1, 1, 1)}, *limits), times=5)
    assert len(server.requests) == 2
    assert server.requests[1].body["max_tokens"] <= 1120


def test_a_server_that_wants_the_newer_name_for_the_cap_gets_it(server):
    server.script = [Raw('{"error": {"message": "Use max_completion_tokens"}}', 400), "Hi"]
    ask(server, reply_tokens=70)
    assert server.requests[1].body["max_completion_tokens"] == 70


@pytest.mark.parametrize(
    ("url", "variables", "key"),
    [
        (None, {}, "theirs"),
        (None, {"OPENAI_BASE_URL": "http://localhost:1/v1"}, "theirs"),
        ("http://localhost:1/v1", {}, ""),
        ("http://localhost:1/v1", {"REFLEXION_API_KEY": "ours\n"}, "ours"),
    ],
)
def test_a_key_goes_only_where_it_is_meant_to(url, variables, key):
    with mock.patch.dict(os.environ, {"OPENAI_API_KEY": "theirs", **variables}, clear=True):
        assert endpoint.take(url).key == key
        assert dict(os.environ) == {}
        with pytest.raises(UserError, match="not an address"):
            endpoint.take("localhost:1")
