"""Providers' errors and habits, and models' slips."""

import asyncio
import itertools
import json
import subprocess
import sys

import pytest
from aiohttp import web

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.prompt import Prompt
from gateway.core.secrets import Secrets
from gateway.core.tool.definition import Tool
from gateway.core.tool.schemas import SchemaSignature
from gateway.llm.client import failures
from gateway.llm.client.deltas import StreamedCalls
from gateway.llm.client.history import CUT_SHORT
from gateway.llm.client.pool import ModelPool
from gateway.llm.client.providers import native_endpoint, needs_litellm
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.written_calls import before_written_call, has_written_call
from tests.fakes import Reply, ToolCall
from tests.fakes.server import json_response
from tests.gateway.agent.loop.support import items, said, user
from tests.gateway.llm.client.test_client import HELLO, Provider, both_ways, provider, replies

__all__ = ["provider"]

WRITTEN = '<tool_call>\n{"name": "track", "arguments": {"parcel": 1}}\n</tool_call>'
LONG = Prompt("", [[user(f"{n} " + "word " * 100), *items(said("Noted."))] for n in range(20)], [user("Hello")])


@pytest.fixture
async def vendor():
    """Each model takes the backend that it would take by itself."""
    async with Provider() as serving:
        yield serving


def events(*chunks):
    head = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "fake"}
    text = "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks)
    return web.Response(text=f"{text}data: [DONE]\n\n", content_type="text/event-stream")


def deltas(*each, finish="stop"):
    pieces = [{"delta": {"role": "assistant", **delta}} for delta in each] + [{"delta": {}, "finish_reason": finish}]
    return events(*({"choices": [{"index": 0, **piece}]} for piece in pieces))


def piece(id=None, name=None, arguments="", index=0):
    return {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def exchange(*ids):
    calls = [{"id": id, "type": "function", "function": {"name": "track", "arguments": "{}"}} for id in ids]
    results = [{"role": "tool", "tool_call_id": id, "content": f"result {n}"} for n, id in enumerate(ids)]
    return items({"role": "assistant", "tool_calls": calls}, *results)


@pytest.mark.parametrize(
    ("keys", "native", "loads_litellm"),
    [
        ({"name": "openai/mine", "api_base": "http://a/v1"}, True, False),
        ({"name": "lm_studio/mine", "api_base": "http://a/v1"}, True, False),
        ({"name": "openai/gpt-4o", "api_base": "http://a/v1"}, True, True),
        ({"name": "groq/x"}, True, True),
        ({"name": "openrouter/a/b", "price": {"input": 1, "output": 1}, "context_window": 9000}, True, False),
        ({"name": "openai/gpt-5.4-mini", "api_base": "http://a/v1"}, False, True),
        ({"name": "openai/gpt-4o"}, False, True),
        ({"name": "anthropic/claude-x", "api_base": "http://a"}, False, True),
    ],
)
def test_litellm_is_for_translating_and_for_what_it_lists(keys, native, loads_litellm, monkeypatch):
    monkeypatch.delenv("OPENAI_API_BASE", raising=False)
    model = ModelSettings(**keys)
    assert (bool(native_endpoint(model)), needs_litellm(model)) == (native, loads_litellm)


@pytest.mark.slow
async def test_a_script_on_a_native_server_never_imports_litellm_and_leaves_no_socket_open(vendor):
    program = f"""
import asyncio, sys, seedgate
made = seedgate.agent(model={vendor.settings})
print(asyncio.run(seedgate.generate_text("One.", model={vendor.settings})).text)
print(*(asyncio.run(made.generate(text)).text for text in ("Two.", "Three.")), "litellm" in sys.modules)
"""
    command = [sys.executable, "-W", "always::ResourceWarning", "-c", program]
    ran = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert "One." in ran.stdout and ran.stdout.endswith("Three. False\n"), ran.stderr
    assert "socket" not in ran.stderr and "transport" not in ran.stderr


@pytest.mark.slow
def test_a_model_that_is_a_function_never_imports_litellm():
    program = """
import asyncio, sys, seedgate
answer = asyncio.run(seedgate.generate_text("One.", model=lambda *_: {"role": "assistant", "content": "Two."}))
print(answer.text, "litellm" in sys.modules)
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout == "Two. False\n", ran.stderr


async def test_openais_account_goes_to_no_other_provider(vendor, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    await replies(vendor.client(name="hosted_vllm/fake", api_key=None))
    assert "private" not in str(vendor.requests[0].headers)


@both_ways
async def test_a_page_that_is_no_completion_does_not_pass_for_an_empty_answer(vendor, stream):
    vendor.canned += [web.Response(text="<html>Welcome</html>", content_type="text/html") for _ in range(5)]
    with pytest.raises(ModelDown, match="Check `api_base`"):
        await replies(vendor.client(), stream=stream)


async def test_openrouters_reasoning_is_joined_and_goes_back_but_not_to_groq(vendor):
    text, signed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x", "index": 1}
    details = [text | {"text": "Let me "}, text | {"text": "see."}, text | {"signature": "s"}, signed]
    vendor.canned.append(deltas(*({"reasoning_details": [each]} for each in details), {"content": "Hi."}))
    *_, message = await replies(vendor.client(name="openrouter/a/b"), stream=True)
    stored_by_litellm = said("Hi.") | {"provider_specific_fields": {"reasoning_details": [signed]}}
    later = Prompt("", (), [user("A"), *items(message), user("B"), *items(stored_by_litellm), user("C")])
    await replies(vendor.client(name="openrouter/a/b"), later)
    await replies(vendor.client(name="groq/b"), later)
    openrouter, groq = (request.messages for request in vendor.requests)
    assert openrouter[1]["reasoning_details"] == [text | {"text": "Let me see.", "signature": "s"}, signed]
    assert openrouter[3]["reasoning_details"] == [signed] and groq[1] == groq[3] == said("Hi.")


@pytest.mark.parametrize(
    ("price", "stated", "cost"),
    [({"cached": 1}, {}, 0.19), ({}, {}, 1), ({"cached": 0}, {"cost": 5}, 0.1), (None, {"cost": 5}, 5)],
)
async def test_cached_tokens_have_their_own_price(vendor, price, stated, cost):
    usage = {"prompt_tokens": 100_000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 90_000}}
    vendor.canned.append(json_response({"choices": [{"message": said("Hi.")}], "usage": usage | stated}))
    model, calls = vendor.client(price=None if price is None else {"input": 10, "output": 0, **price}), []
    await replies(model.using(on_call=calls.append))
    assert (calls[0].usage.cached_tokens, calls[0].usage.cost_usd) == (90_000, pytest.approx(cost))


@pytest.mark.parametrize(
    ("window", "longest", "sent"), [(None, 131_072, 32_000), (None, 8192, 8192), (6000, 8192, 6000)]
)
async def test_ollama_is_told_the_window_that_prompts_are_fitted_to(vendor, monkeypatch, window, longest, sent):
    asked = []

    async def ollama(request):
        if request.path == "/api/show":
            return json_response({"model_info": {"general.architecture": "q", "q.context_length": longest}})
        asked.append(await request.json())
        return json_response({"model": "q", "message": said("Hi."), "done": True})

    monkeypatch.setenv("OLLAMA_API_BASE", vendor.url)
    vendor.canned += [ollama] * 50
    settings = ModelSettings(name="ollama_chat/q", api_base=vendor.url, context_window=window)
    model = await ModelPool(Secrets(), vendor.clock).get(settings)
    await replies(model, Prompt("", (), [user("Hello")]))
    assert asked[0]["options"]["num_ctx"] == model.settings.context_window == sent


# Errors


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (400, {"message": "Your credit balance is too low to access the API."}),
        (400, {"message": "You have reached your specified API usage limits."}),
        (429, {"message": "You exceeded your current quota.", "code": "insufficient_quota"}),
        (404, {"message": "model: old"}),
        (400, {"message": "The model `old` has been decommissioned.", "code": "model_decommissioned"}),
    ],
)
async def test_spent_credit_and_a_retired_model_allow_a_fallback_and_are_not_retried(provider, status, error):
    provider.canned.append(json_response({"error": error}, status))
    with pytest.raises(failures.OutOfService) as caught:
        await replies(provider.client())
    assert str(caught.value) == f"openai/fake: {error['message']}"


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (413, "Request too large for model `x` on tokens per minute (TPM): Limit 3000, Requested 4000"),
        (429, "Request too large for gpt-x in organization o on tokens per min (TPM): Limit 3000"),
        (400, "This endpoint's maximum context length is 3000 tokens. However, you requested about 4000"),
        (400, "the request exceeds the available context size, try increasing it"),
    ],
)
async def test_a_request_that_is_too_large_is_shortened_and_never_sent_again_unchanged(provider, status, message):
    provider.refuse(status, message)
    await replies(provider.client(), LONG)
    assert "19 word" in provider.requests[0].transcript and len(provider.requests[0].messages) < 30
    provider.refuse(status, message)
    with pytest.raises(ModelDown):
        await replies(provider.client())
    assert not provider.clock.pauses


async def test_a_call_that_groqs_model_got_wrong_is_tried_again(vendor):
    error = {"message": "Failed to call a function.", "code": "tool_use_failed", "failed_generation": "<function=image"}
    vendor.canned += [json_response({"error": error}, 400), events({"error": error | {"status_code": 400}})]
    assert (await replies(vendor.client(name="groq/x"), stream=True))[-1]["content"] == "echo: Hello"


async def test_an_error_with_the_status_200_is_an_error(vendor):
    error = {"message": "Provider returned error", "code": 400, "metadata": {"raw": '{"error": {"message": "No."}}'}}
    vendor.canned.append(json_response({"error": error}))
    with pytest.raises(ModelDown, match=r"b: Provider returned error: No\.$"):
        await replies(vendor.client(name="openrouter/a/b"))


@both_ways
async def test_geminis_retry_delay_is_kept_and_its_error_is_words(vendor, stream):
    error = {"code": 429, "message": "You exceeded your quota.", "details": [{"retryDelay": "17s"}]}
    vendor.canned.append(json_response({"error": error}, 429))
    vendor.refuse(400, "That's not “valid”.")
    with pytest.raises(ModelDown) as caught:
        await replies(vendor.client(name="gemini/gemini-flash-latest"), stream=stream)
    assert vendor.clock.pauses == [17] and str(caught.value) == "gemini/gemini-flash-latest: That's not “valid”."


@both_ways
async def test_anthropics_error_is_words(vendor, stream):
    error = {"type": "invalid_request_error", "message": "That's not “valid”."}
    vendor.canned.append(json_response({"type": "error", "error": error}, 400))
    with pytest.raises(ModelDown) as caught:
        await replies(vendor.client(name="anthropic/claude-sonnet-4-6", api_base=vendor.url), stream=stream)
    assert str(caught.value) == "anthropic/claude-sonnet-4-6: That's not “valid”."


async def test_a_temperature_that_is_refused_is_no_longer_sent(provider):
    model = provider.client(temperature=0.3)
    provider.refuse(400, "Unsupported value: 'temperature' does not support 0.3 with this model.")
    await replies(model)
    await replies(provider.client(name="openai/gpt-6.2-sol", temperature=0.3), Prompt("", (), [user("Hello")]))
    assert ["temperature" in request.raw for request in provider.requests] == [False, False]


# Slips


@both_ways
async def test_an_answer_that_was_cut_says_so_but_not_to_the_provider(provider, stream):
    provider.behaviour = lambda _: Reply("Yes, but", finish_reason="length")
    *_, message = await replies(provider.client(), stream=stream)
    await replies(provider.client(), Prompt("", (), [user("A"), *items(message), user("B")]))
    assert message[CUT_SHORT] and CUT_SHORT not in provider.requests[1].messages[1]


async def test_a_call_that_was_cut_before_its_arguments_does_not_run_with_none(vendor):
    vendor.canned.append(deltas({"tool_calls": [piece("a", "track")]}, finish="length"))
    (message,) = await replies(vendor.client(), stream=True)
    assert message["tool_calls"][0]["function"]["arguments"] == "{"


@both_ways
async def test_a_call_written_as_text_is_never_shown_and_the_model_is_asked_again(provider, stream):
    provider.behaviour = lambda _: "Shipped." if provider.requests[1:] else f"One moment. {WRITTEN}"
    *drafts, message = await replies(provider.client(), stream=stream)
    assert message["content"] == "Shipped." and "tool_calls" not in message and "<" not in "".join(drafts)
    assert "written as text" in provider.requests[1].transcript


async def test_text_that_a_program_was_given_stays_when_the_model_is_asked_again(provider):
    provider.behaviour = lambda _: "Shipped." if provider.requests[1:] else f"One moment. {WRITTEN}"
    *drafts, message = await replies(provider.client().using(restarts=False), stream=True)
    assert message["content"] == drafts[-1] == "One moment. Shipped."
    assert all(later.startswith(earlier) for earlier, later in itertools.pairwise(drafts))


async def test_a_model_that_only_writes_its_calls_allows_a_fallback(provider):
    provider.behaviour = lambda _: WRITTEN
    with pytest.raises(failures.Unavailable, match="tool calls as text"):
        await replies(provider.client())
    assert len(provider.requests) == 3


@pytest.mark.parametrize(
    "text",
    [
        WRITTEN,
        "<tool_call>track\n<arg_key>parcel</arg_key>",
        '<function=track>{"parcel": 1}</function>',
        '<function_calls>\n<invoke name="track">',
        '[TOOL_CALLS]track{"parcel": 1}',
        '<|python_tag|>{"name": "track", "parameters": {}}',
        "<\uff5ctool\u2581calls\u2581begin\uff5c>",
        '{"name": "track", "arguments": {"parcel": 1}}',
        '{"type": "function", "function": {"name": "track", "arguments": "{}"}}',
        '```json\n{"name": "track", "arguments": {"parcel": 1}}\n```',
        "```tool_code\nprint(track(parcel=1))\n```",
        "[track(parcel=1)]",
        "track(parcel=1)",
    ],
)
def test_each_familys_way_of_writing_a_call_is_found_and_no_draft_shows_it(text):
    assert has_written_call(text, {"track"}) and not has_written_call(text, set())
    assert not any(before_written_call(text[:end], {"track"}) for end in range(len(text) + 1))


@pytest.mark.parametrize(
    "text",
    [
        f"Qwen writes this:\n```\n{WRITTEN}\n```",
        "The `<tool_call>` tag opens one, and <tool_call> is no HTML.",
        '{"name": "Ana", "arguments": ["cheap", "near"]}',
        f"<think>{WRITTEN}</think>It has shipped.",
        "track (the tool) says that 1 < 2, see [here](x).",
        "print(total=1)",
    ],
)
def test_an_answer_about_calls_is_an_answer(text):
    assert not has_written_call(text, {"track"})


async def test_repeated_ids_are_made_unique_and_stay_so_as_the_history_grows(provider):
    first = [user("A"), *exchange("a", "a")]
    await replies(provider.client(), Prompt("", (), first))
    await replies(provider.client(), Prompt("", [first], [user("B"), *exchange("a", "")]))
    short, long = (request.messages for request in provider.requests)
    ids = [call["id"] for message in long for call in message.get("tool_calls", ())]
    assert len(set(ids)) == 4 and ids == [message["tool_call_id"] for message in long if message["role"] == "tool"]
    assert long[: len(short)] == short and not provider.violations


async def test_calls_streamed_under_one_index_are_kept_apart(provider):
    pieces = [piece("a", "track"), piece(arguments='{"parcel": 1}'), piece("b", "track", '{"parcel": 2}')]
    provider.canned.append(deltas(*({"tool_calls": [each]} for each in pieces), finish="tool_calls"))
    (message,) = await replies(provider.client(), stream=True)
    assert [json.loads(call["function"]["arguments"])["parcel"] for call in message["tool_calls"]] == [1, 2]


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([("a", "f", ""), (None, None, "{}"), ("a", "f", ""), (None, None, "{}")], ["f{}", "f{}"]),
        ([(None, "f", "{}"), (None, "g", "{}")], ["f{}", "g{}"]),
        ([("a", "f", '{"x":'), ("a", "f", "{}"), ("a", "f", "}"), ("a", "f", "")], ['f{"x":{}}']),
        ([("a", "f", '{"x":'), ("b", "f", "1}")], ['f{"x":1}']),
        ([("a", "f", "", 0), ("b", "g", "", 1), (None, None, "{}", 0), (None, None, "{}", 1)], ["f{}", "g{}"]),
    ],
    ids=["one id", "no id", "the name in each piece", "a new id in each piece", "interleaved"],
)
def test_pieces_of_calls_are_sorted(pieces, expected):
    streamed = StreamedCalls()
    for each in pieces:
        streamed.add(piece(*each))
    assert ["".join(call["function"].values()) for call in streamed.calls] == expected


@pytest.mark.parametrize("status", [400, 500])
async def test_a_template_whose_roles_must_alternate_gets_them_so_from_then_on(provider, status):
    model = provider.client()
    prompt = Prompt("Be brief.", [items(said("A post."))], [user("A"), user("B"), *exchange("a"), user("C")])
    provider.refuse(status, "Conversation roles must alternate user/assistant/user/assistant/...")
    await replies(model, prompt)
    await replies(model, prompt)
    assert len(provider.requests) == 2
    for request in provider.requests:
        roles = " ".join(message["role"] for message in request.messages)
        assert roles == "system user assistant user assistant tool assistant user" and "A\n\nB" in request.transcript


async def test_an_odd_schema_is_adapted_and_its_call_gets_the_real_names_back(provider):
    by_ids = {"properties": {"ids[]": {"type": "array"}}, "required": ["ids[]"]}
    schema = {"anyOf": [{"$ref": "#/$defs/ids"}, {"properties": {"shelf": {}}, "required": ["shelf"]}]}
    odd = Tool(print, "odd", SchemaSignature("Odd.", schema | {"$defs": {"ids": by_ids}}))

    def call(request):
        sent = request.raw["tools"][0]["function"]["parameters"]
        (name, shape), _ = sent["properties"].items()
        assert "anyOf" not in sent and name.isidentifier() and shape["items"] == {}
        return ToolCall("odd", {name: [1]})

    provider.behaviour = call
    (message,) = await replies(provider.client(), Prompt("", (), HELLO.current, [odd]))
    assert json.loads(message["tool_calls"][0]["function"]["arguments"]) == {"ids[]": [1]}
    assert "items" not in by_ids["properties"]["ids[]"]
