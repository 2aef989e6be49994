"""Which Web API calls a send or an edit makes."""

from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from channels.content import Asked, Reply
from channels.events import Place
from channels.failures import Unavailable
from channels.slack.api import Identity
from channels.slack.budget import Budget
from channels.slack.errors import SlackRefusal
from channels.slack.outbound import Outbound
from channels.slack.render import render

THREAD = Place("C1", "1.0")
OPEN_STREAM = {"user": "UBOT", "ts": "200.0", "text": "He"}
TRIED = datetime.fromtimestamp(199, UTC)


class Web:
    def __init__(self):
        self.calls, self.arguments, self.faults, self.messages = [], {}, {}, []

    def __getattr__(self, method):
        async def request(**arguments):
            self.calls.append(method.partition("_")[2])
            self.arguments[method] = arguments
            if fault := self.faults.pop(method, None):
                raise fault
            return SimpleNamespace(data={"ts": "200.0", "messages": self.messages})

        return request


@pytest.fixture
def web():
    return Web()


@pytest.fixture
def outbound(web):
    api = AsyncMock(web=web, budget=Budget())
    api.identity.return_value = Identity("UBOT", "BBOT", "T1", "https://acme.slack.com/")
    api.channel_of.return_value = "C1"
    return Outbound(api)


def part(markdown, unfinished=True):
    return render(Reply(markdown=markdown, unfinished=unfinished, asked=Asked(message="1.0", user="U1")))[0]


@pytest.mark.parametrize("last", [part("Hello", unfinished=False), part("Goodbye")])
async def test_a_stream_grows_until_it_is_finished_or_rewritten(outbound, web, last):
    message = await outbound.send(THREAD, part("He"), "key", None)
    for step in (part("Hello"), part("Hello"), last):
        await outbound.edit(THREAD, message, step)
    assert web.calls == ["startStream", "appendStream", "stopStream", "update"]
    assert web.arguments["chat_appendStream"]["markdown_text"] == "llo"


async def test_an_append_that_may_have_arrived_is_not_repeated(outbound, web):
    message = await outbound.send(THREAD, part("He"), "key", None)
    web.faults["chat_appendStream"], web.messages = ConnectionResetError(), [OPEN_STREAM]
    with pytest.raises(Unavailable):
        await outbound.edit(THREAD, message, part("Hello"))
    await outbound.edit(THREAD, message, part("Hello"))
    assert web.calls[2:] == ["stopStream", "update"]


async def test_a_stream_from_before_a_restart_is_stopped_first(outbound, web):
    web.messages = [OPEN_STREAM]
    await outbound.edit(THREAD, "200.0", part("Hello", unfinished=False))
    assert web.calls == ["replies", "stopStream", "update"]


async def test_a_stream_whose_start_was_cut_off_is_taken_over(outbound, web):
    web.messages = [OPEN_STREAM]
    assert await outbound.send(THREAD, part("Hello"), "key", TRIED) == "200.0"
    assert web.calls == ["replies", "stopStream", "update"]


@pytest.mark.parametrize(("key", "posts"), [("first", 1), ("second", 2)])
async def test_a_second_attempt_finds_the_first_by_its_key(outbound, web, key, posts):
    await outbound.send(Place("C1"), part("Hi"), "first", None)
    web.messages = [web.arguments["chat_postMessage"] | {"user": "UBOT", "ts": "200.0"}]
    await outbound.send(Place("C1"), part("Hi"), key, TRIED)
    assert web.calls.count("postMessage") == posts


async def test_a_refused_stream_becomes_a_post_and_refused_blocks_become_text(outbound, web):
    web.faults = {"chat_startStream": SlackRefusal("access_denied"), "chat_postMessage": SlackRefusal("invalid_blocks")}
    await outbound.send(THREAD, part("**Hi** <!here>"), "key", None)
    posted = web.arguments["chat_postMessage"]
    assert (posted["text"], posted["blocks"]) == ("Hi &lt;!here&gt;", [])
    assert posted["unfurl_links"] is posted["unfurl_media"] is False
