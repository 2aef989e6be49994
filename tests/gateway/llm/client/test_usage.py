"""What a caller hears of each request, and what it can set."""

import pytest

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.prompt import Prompt
from gateway.core.secrets import Secrets
from gateway.llm.client.fallback import FallbackChain, without_retries
from gateway.llm.client.pool import ModelPool
from gateway.llm.client.usage import Usage
from tests.fakes import Reply
from tests.fakes.server import json_response
from tests.gateway.agent.loop.support import user
from tests.gateway.llm.client.test_client import HELLO, both_ways, provider, replies
from tests.harness import ManualClock

__all__ = ["provider"]


async def heard(model, stream=False):
    calls = []
    await replies(model.using(on_call=calls.append), stream=stream)
    return calls


def test_a_sum_with_an_unknown_cost_is_unknown():
    assert Usage(1, 2, 0.5) + Usage(10, 20, 0.25) == Usage(11, 22, 0.75)
    assert (Usage(1, 2, 0.5) + Usage(1, 2, None)).cost_usd is None and Usage(1, 2).total_tokens == 3


@both_ways
@pytest.mark.parametrize(
    ("settings", "cost"),
    [
        ({}, None),
        ({"price": {"input": 2, "output": 10}}, 0.003),
        ({"name": "openai/gpt-4o-mini"}, 0.00021),
        ({"name": "openai/gpt-4o-mini", "price": {"input": 0, "output": 0}}, 0),
    ],
    ids=["unknown", "given", "listed", "overruled"],
)
async def test_a_call_reports_its_tokens_and_their_cost(provider, stream, settings, cost):
    provider.behaviour = lambda _: Reply("Cut sho", finish_reason="length", usage=(1000, 100))
    (call,) = await heard(provider.client(**settings), stream)
    assert (call.usage.total_tokens, call.finish_reason, call.usage.cost_usd) == (1100, "length", pytest.approx(cost))


async def test_a_refused_attempt_is_free_and_a_broken_stream_is_not(provider):
    provider.fail(1, 503)
    provider.cut_stream()
    refused, broken, whole = await heard(provider.client(), stream=True)
    assert (refused.finish_reason, refused.usage) == ("error", Usage())
    assert broken.finish_reason == "cut_off" and broken.usage.completion_tokens and whole.answered


async def test_options_override_the_settings_for_one_caller(provider):
    model = provider.client(temperature=1)
    tuned = model.using({"temperature": 0, "top_p": 0.5, "tool_choice": "required", "max_tokens": None})
    await replies(tuned)
    await replies(tuned, Prompt("", (), [user("No tools")]))
    await replies(model)
    first, second, third = (request.raw for request in provider.requests)
    assert (first["temperature"], first["top_p"], first["tool_choice"]) == (0, 0.5, "required")
    assert "max_tokens" not in first and "tool_choice" not in second
    assert third["temperature"] == 1 and "top_p" not in third


async def test_only_claude_gets_cache_marks_and_its_cached_tokens_cost_less(provider):
    sent = []

    async def anthropic(request):
        sent.append(await request.json())
        usage = {"input_tokens": 10, "output_tokens": 0, "cache_read_input_tokens": 1000}
        text = [{"type": "text", "text": "Hi."}]
        return json_response({"model": "claude-sonnet-4-6", "content": text, "stop_reason": "end_turn", "usage": usage})

    provider.canned.append(anthropic)
    claude, calls = provider.client(name="anthropic/claude-sonnet-4-6", api_base=provider.url), []
    await replies(claude.using(on_call=calls.append), HELLO)
    await replies(provider.client(), HELLO)
    assert sent[0]["system"] == [
        {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}},
    ]
    assert calls[0].usage == Usage(1010, 0, pytest.approx(0.00033), cached_tokens=1000)
    assert provider.requests[0].messages[0]["content"] == "Be brief."


def chain(provider):
    return FallbackChain(without_retries([provider.client(), provider.client(name="openai/spare")]))


@pytest.mark.parametrize("status", [401, 402, 403, 429, 500, 529])
async def test_a_chain_moves_on_at_once_and_stays(provider, status):
    models = chain(provider)
    provider.refuse(status, "Not now")
    await replies(models)
    await replies(models)
    assert [request.model for request in provider.requests] == ["spare", "spare"] and not provider.clock.pauses
    assert models.name == "openai/spare"


async def test_a_content_policy_is_the_providers_own_but_a_malformed_request_is_not(provider):
    provider.refuse(400, "Your request was rejected as a result of our safety system.")
    assert await replies(chain(provider))
    provider.behaviour = lambda request: (
        "Gladly." if request.model == "spare" else Reply(finish_reason="content_filter")
    )
    assert (await replies(chain(provider)))[-1]["content"] == "Gladly."
    provider.refuse(400, "Unknown parameter")
    with pytest.raises(ModelDown, match="openai/fake"):
        await replies(chain(provider))


async def test_the_last_of_a_chain_is_retried_and_names_the_failure(provider):
    provider.fail(99, 500)
    with pytest.raises(ModelDown, match="openai/spare"):
        await replies(chain(provider))
    assert len(provider.requests) == 6


async def test_once_text_has_streamed_the_same_model_starts_over_if_it_may(provider):
    provider.cut_stream()
    await replies(chain(provider), stream=True)
    assert [request.model for request in provider.requests] == ["fake", "fake"]
    provider.cut_stream()
    with pytest.raises(ModelDown):
        await replies(provider.client().using(restarts=False), stream=True)


async def own(callback):
    return await ModelPool(Secrets(), ManualClock(), callback).get(None)


async def test_a_programs_own_model_is_heard_like_any_other():
    async def counted(messages, tools, options):
        call = {"function": {"name": tools[0]["function"]["name"], "arguments": {"parcel": options["seed"]}}}
        return {"content": None, "tool_calls": [call], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}

    model = (await own(counted)).using({"seed": 4})
    (message,), (call,) = await replies(model), await heard(model)
    assert message["tool_calls"][0]["function"] == {"name": "track", "arguments": '{"parcel":4}'}
    assert (call.usage, call.finish_reason) == (Usage(7, 3, None), "tool_calls") and "usage" not in message

    (estimated,) = await heard(await own(lambda *_: {"content": "Hello."}), stream=True)
    assert estimated.usage.prompt_tokens and estimated.usage.completion_tokens


@pytest.mark.parametrize(("callback", "cause"), [(lambda *_: 1 / 0, "ZeroDivisionError"), (lambda *_: 5, "a message")])
async def test_a_programs_own_model_that_fails_is_not_tried_again(callback, cause):
    with pytest.raises(ModelDown, match=cause):
        await replies(await own(callback))
