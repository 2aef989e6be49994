"""The client, through each backend and over the wire."""

import asyncio

import pytest
from aiohttp import web

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.prompt import Prompt
from gateway.core.secrets import Secrets
from gateway.llm.client.client import question
from gateway.llm.client.fallback import answer_of
from gateway.llm.client.pool import ModelPool
from gateway.llm.client.settings import ModelSettings
from seedgate import tool
from tests.fakes import Model, Reply, ToolCall
from tests.fakes.server import json_response
from tests.gateway.agent.loop.support import items, said, user
from tests.harness import ManualClock

SECRET = "gateway-secret-1"
HELLO = Prompt("Be brief.", (), [user("Hello")], [tool(name="track")(lambda parcel: None)])
PICTURE = Prompt(
    "", (), [user([{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {"url": "data:,"}}])]
)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


class Hurried(ManualClock):
    """A pause between attempts is noted, and passes at once."""

    def __init__(self):
        super().__init__()
        self.pauses = []

    async def sleep(self, seconds):
        self.pauses.append(seconds)
        self.advance(seconds)


class Provider(Model):
    """It gives the `canned` responses, or handlers, before any of its own."""

    def __init__(self):
        super().__init__()
        self.clock, self.canned = Hurried(), []

        @web.middleware
        async def canned_first(request, handler):
            answer = self.canned.pop(0) if self.canned else handler
            return answer if isinstance(answer, web.Response) else await answer(request)

        self.app.middlewares.append(canned_first)

    def refuse(self, status, message):
        self.canned.append(json_response({"error": {"message": message}}, status))

    def client(self, **settings):
        return ModelPool(Secrets([SECRET]), self.clock)._hosted(ModelSettings(**self.settings | settings))


@pytest.fixture(params=["native", "litellm"])
async def provider(request, monkeypatch):
    if request.param == "litellm":
        monkeypatch.setattr("gateway.llm.client.pool.native_endpoint", lambda _: None)
    async with Provider() as serving:
        yield serving


async def replies(client, prompt=HELLO, stream=False):
    return [reply async for reply in client.reply(prompt, stream)]


async def test_only_what_is_configured_is_sent(provider):
    await replies(provider.client())
    await replies(provider.client(temperature=0, max_tokens=50))
    plain, tuned = (request.raw for request in provider.requests)
    assert plain.keys() == {"model", "messages", "tools"}
    assert (tuned["temperature"], tuned["max_tokens"]) == (0, 50)


@both_ways
async def test_calls_come_whole_and_can_be_sent_back(provider, stream):
    provider.behaviour = lambda _: Reply("Looking.", [ToolCall("track", {"parcel": 12345}), ToolCall("track", "{")])
    *_, message = await replies(provider.client(), stream=stream)
    assert [call["function"]["arguments"] for call in message["tool_calls"]] == ['{"parcel": 12345}', "{"]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "ok"} for call in message["tool_calls"]]
    await replies(provider.client(), Prompt("", (), [user("Hello"), *items(message, *results)]))
    assert not provider.violations


async def test_reasoning_is_kept_on_the_message(provider):
    choice = {"index": 0, "finish_reason": "stop", "message": said("Hi.") | {"reasoning_content": "A greeting."}}
    provider.canned.append(json_response({"id": "1", "object": "chat.completion", "choices": [choice]}))
    (message,) = await replies(provider.client())
    assert (message["content"], message["reasoning_content"]) == ("Hi.", "A greeting.")


@both_ways
async def test_an_empty_answer_is_empty_text(provider, stream):
    provider.behaviour = lambda _: Reply(None)
    assert (await replies(provider.client(), stream=stream))[-1]["content"] == ""


@both_ways
async def test_errors_are_retried_with_growing_pauses_or_the_one_that_was_asked_for(provider, stream):
    provider.fail(2, 503)
    provider.rate_limit(retry_after=20)
    assert (await replies(provider.client(), stream=stream))[-1]["content"] == "echo: Hello"
    assert provider.clock.pauses == [0.5, 1, 20] and len(provider.requests) == 4


@pytest.mark.parametrize(
    ("fault", "attempts"),
    [
        (lambda provider: provider.fail(99, 500), 5),
        (lambda provider: provider.fail(99, 400), 1),
        (lambda provider: provider.fail(99, 401), 1),
        (lambda provider: provider.rate_limit(99, retry_after=20), 3),
        (lambda provider: provider.rate_limit(99, retry_after=600), 1),
    ],
)
async def test_it_gives_up_within_a_minute_and_at_once_where_waiting_cannot_help(provider, fault, attempts):
    fault(provider)
    with pytest.raises(ModelDown, match=r"^openai/fake: (The server had an error|Rate limit reached)"):
        await replies(provider.client())
    assert len(provider.requests) == attempts and sum(provider.clock.pauses) < 60


@both_ways
async def test_a_provider_that_hangs_after_a_long_pause_is_given_up_within_the_same_minute(provider, stream):
    provider.rate_limit(retry_after=40)
    provider.hang(99)
    asking = asyncio.create_task(replies(provider.client(), stream=stream))
    await provider.expect(lambda _: len(provider.requests) == 2)
    provider.clock.advance(19)
    with pytest.raises(ModelDown, match="raise its `timeout`"):
        await asking


async def test_a_short_timeout_leaves_time_for_another_attempt(provider):
    provider.hang()
    asking = asyncio.create_task(replies(provider.client(timeout="20s")))
    await provider.expect()
    provider.clock.advance(20)
    assert (await asking)[-1]["content"] == "echo: Hello"


async def test_a_long_timeout_is_honoured(provider):
    def ponder(request):
        provider.clock.advance(500)
        return "At last."

    provider.behaviour = ponder
    assert (await replies(provider.client(timeout="10m")))[-1]["content"] == "At last."


async def test_a_stream_that_stalls_is_given_up_within_a_minute(provider):
    provider.before_chunk = lambda number: asyncio.Future() if number == 2 else asyncio.sleep(0)
    stream = provider.client().reply(HELLO, stream=True)
    assert await anext(stream) == "echo: He"
    rest = asyncio.ensure_future(anext(stream))
    await provider.clock.sleeping(55)
    provider.clock.advance(55)
    with pytest.raises(ModelDown, match="silent for 55s"):
        await rest


async def test_an_answer_that_keeps_streaming_is_never_cut(provider):
    heard = asyncio.Queue()

    async def dawdle(number):
        if 2 <= number <= 10:
            await heard.get()
            provider.clock.advance(40)

    provider.behaviour, provider.before_chunk = lambda _: "12345678" * 10, dawdle
    async for reply in provider.client().reply(HELLO, stream=True):
        heard.put_nowait(reply)
    assert reply["content"] == "12345678" * 10 and len(provider.requests) == 1


async def test_a_cut_stream_starts_over(provider):
    provider.cut_stream(after_chunks=2)
    provider.behaviour = lambda _: "First try, cut off." if len(provider.requests) == 1 else "Second."
    *_, draft, message = await replies(provider.client(), stream=True)
    assert draft == message["content"] == "Second."


@both_ways
async def test_a_window_that_is_smaller_than_it_seemed_costs_the_oldest_turns(provider, stream):
    provider.context_limit = 1000
    history = [[user(f"{number} " + "word " * 100), *items(said("Noted."))] for number in range(20)]
    await replies(provider.client(), Prompt("", history, [user("Hello")]), stream)
    transcript = provider.requests[-1].transcript
    assert "19 word" in transcript and "10 word" not in transcript and not provider.clock.pauses


@pytest.mark.parametrize("settings", [{"context_window": 1000}, {}], ids=["known", "refused"])
async def test_a_judge_sees_all_or_nothing(provider, settings):
    provider.context_limit = 1000
    with pytest.raises(ModelDown, match="context"):
        await answer_of(provider.client(**settings), question("Judge this.", "word " * 1000))


@pytest.mark.parametrize(
    ("status", "message"), [(400, "gemma does not support tools"), (404, "No endpoints found that support tool use")]
)
async def test_a_model_that_refuses_tools_is_not_offered_them_again(provider, status, message):
    client = provider.client()
    provider.refuse(status, message)
    await replies(client)
    await replies(client)
    assert [request.tools for request in provider.requests] == [[], []]


async def test_a_complaint_about_one_schema_does_not_take_the_tools_away(provider):
    provider.refuse(400, "Unsupported keyword in tools[0].function.parameters")
    with pytest.raises(ModelDown, match="Unsupported keyword"):
        await replies(provider.client())


@pytest.mark.parametrize(
    ("message", "still_sees"), [("This model does not support image input", False), ("The image is too large", True)]
)
async def test_a_refused_image_is_left_out_and_only_a_blind_model_gets_no_more(provider, message, still_sees):
    client = provider.client()
    provider.refuse(400, message)
    await replies(client, PICTURE)
    assert provider.requests[0].last_user == "See\n[an image that you cannot see]"
    assert client.sees_images is still_sees


async def test_secrets_are_masked_in_drafts_messages_errors_and_the_log(provider, caplog):
    provider.behaviour = lambda _: SECRET
    *_, draft, message = await replies(provider.client(), stream=True)
    assert draft == message["content"] == "[secret]"
    provider.refuse(401, f"Wrong key: {SECRET}")
    with pytest.raises(ModelDown, match=r"Wrong key: \[secret\]"):
        await replies(provider.client())
    assert SECRET not in caplog.text


@pytest.mark.parametrize("name", ["openai", "anthropic", "gemini"])
async def test_a_missing_key_is_said_plainly_and_not_retried(provider, monkeypatch, name):
    variable = f"{name.upper()}_API_KEY"
    for each in (variable, "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY"):
        monkeypatch.delenv(each, raising=False)
    with pytest.raises(ModelDown) as caught:
        await replies(provider.client(name=f"{name}/x", api_key=None))
    assert str(caught.value) == f"{name}/x: there is no API key. Set {variable}, or `model.api_key`"
    assert not provider.clock.pauses


async def test_a_long_answer_is_not_drafted_anew_for_every_piece():
    async with Provider() as provider:
        provider.behaviour = lambda request: "A word. " * 1000
        *drafts, message = await replies(provider.client(), stream=True)
    assert drafts[:2] == ["A word. ", "A word. " * 2] and drafts[-1] == message["content"]
    assert len(drafts) < 400
