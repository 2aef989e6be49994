"""What is left out of litellm's bookkeeping. Most of these fail if an upgrade moves its insides."""

import asyncio
from unittest.mock import Mock

import pytest

from gateway.llm.client.bookkeeping import CALLBACK_LISTS, FOR_CALLBACKS
from gateway.llm.client.sdk import litellm
from gateway.llm.client.warm_up import warm_up_litellm
from tests.fakes.server import json_response
from tests.fakes.waiting import PATIENCE
from tests.gateway.llm.client.test_client import both_ways, provider
from tests.gateway.llm.client.test_usage import heard

__all__ = ["provider"]


def watch(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, spy := Mock(wraps=getattr(owner, name)))
    return spy


def answer(model="fake", headers=None, **usage):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Hi"}}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100, **usage}
    return json_response({"id": "1", "created": 1, "model": model, "choices": [choice], "usage": usage}, 200, headers)


def test_litellm_still_has_what_is_replaced():
    assert all(callable(getattr(litellm().Logging, name)) for name in FOR_CALLBACKS)
    assert all(isinstance(getattr(litellm(), name), list) for name in CALLBACK_LISTS)


def test_litellm_takes_our_limit_on_connections():
    limits = litellm().constants
    assert limits.AIOHTTP_CONNECTOR_LIMIT == limits.AIOHTTP_CONNECTOR_LIMIT_PER_HOST >= 500  # its own two differ


@both_ways
async def test_a_call_counts_no_tokens_and_builds_no_payload(provider, monkeypatch, stream):
    counted = watch(monkeypatch, litellm().litellm_core_utils.token_counter, "_get_count_function")
    built = watch(monkeypatch, litellm().litellm_core_utils.litellm_logging, "get_standard_logging_object_payload")
    model = provider.client(name="openai/gpt-4o-mini")
    for _ in range(2):  # litellm logs the first call in the background of the second
        (call,) = await heard(model, stream)
    assert call.usage.cost_usd > 0 and not counted.called and not built.called


async def test_a_price_that_is_not_listed_is_looked_for_once(provider, monkeypatch):
    looked = watch(monkeypatch, litellm(), "response_cost_calculator")
    model = provider.client()
    assert [(await heard(model))[0].usage.cost_usd for _ in range(3)] == [None] * 3
    assert looked.call_count == 1


@pytest.mark.parametrize(
    "later",
    [{"cost": 0.25}, {"headers": {"x-litellm-response-cost": "0.25"}}, {"model": "gpt-4o-mini"}],
    ids=["in the usage", "in a header", "by another model"],
)
@pytest.mark.parametrize("name", ["openai/fake", "openrouter/fake", "litellm_proxy/fake"])
async def test_an_answer_with_no_price_does_not_hide_a_later_cost(provider, name, later):
    provider.canned += [answer(**later), answer(), answer(**later)]
    model = provider.client(name=name)
    first, _, last = [(await heard(model))[0].usage.cost_usd for _ in range(3)]
    assert last == first


async def test_a_programs_own_callback_still_hears_of_each_call(provider, monkeypatch):
    logged = asyncio.Event()

    async def callback(*_):
        logged.set()

    for name in CALLBACK_LISTS:
        monkeypatch.setattr(litellm(), name, [callback] if name == "success_callback" else [])
    await heard(provider.client())
    await asyncio.wait_for(logged.wait(), PATIENCE)


async def test_a_warm_up_needs_no_key_and_loads_no_tokenizer(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    counted = watch(monkeypatch, litellm().litellm_core_utils.token_counter, "_get_count_function")
    answered = watch(monkeypatch, litellm().utils, "dispatch_success_logging")
    await warm_up_litellm()
    assert answered.called and not counted.called
