"""From a signed request or a payload to the host, with the Web API replaced."""

import asyncio
import json
from functools import partial
from types import SimpleNamespace
from unittest.mock import AsyncMock
from urllib.parse import urlencode

import pytest
from slack_sdk.signature import SignatureVerifier

from channels.events import Notice, Renumbered
from channels.slack import directory as directory_module
from channels.slack import webhook
from channels.slack.api import Identity
from channels.slack.directory import GROUP_SECONDS, Directory
from channels.slack.dispatch import Dispatcher

NOW = 1_700_000_000
VERIFIER = SignatureVerifier("secret", clock=SimpleNamespace(now=lambda: NOW))


def answer(**data):
    return SimpleNamespace(data=data)


def message(text, user="U1"):
    return {"event": {"type": "message", "channel": "C1", "user": user, "ts": "2.0", "thread_ts": "1.0", "text": text}}


@pytest.fixture
async def slack():
    api, host, clock = AsyncMock(), AsyncMock(commands={"new": ""}), SimpleNamespace(now=0)
    api.identity.return_value = Identity("UBOT", "BBOT", "T1", "https://acme.slack.com/")
    api.web.users_info.return_value = answer(user={"name": "ana", "team_id": "T1"})
    host.receive.return_value = None
    directory = Directory(api, lambda: clock.now)
    dispatcher = Dispatcher(api, directory)
    handle = partial(dispatcher.dispatch, host)
    yield SimpleNamespace(web=api.web, host=host, clock=clock, directory=directory, handle=handle)
    await dispatcher.close()
    await directory.close()


def received(slack):
    return [call.args[0] for call in slack.host.receive.await_args_list]


async def post(slack, body, secret="secret", at=NOW):
    form = isinstance(body, str)
    body = (body if form else json.dumps(body)).encode()
    headers = {
        "content-type": "application/x-www-form-urlencoded" if form else "application/json",
        "x-slack-request-timestamp": str(at),
        "x-slack-signature": SignatureVerifier(secret).generate_signature(timestamp=str(at), body=body),
    }
    return await webhook.answer(VERIFIER, slack.handle, headers, body)


@pytest.mark.parametrize("fault", [{"secret": "other"}, {"at": NOW - 301}])
async def test_a_wrong_or_old_signature_is_refused(slack, fault):
    assert (await post(slack, message("hi"), **fault)).status == 401
    assert not received(slack)


async def test_the_challenge_is_echoed(slack):
    assert (await post(slack, {"type": "url_verification", "challenge": "abc"})).body == "abc"


async def test_what_was_not_stored_is_not_acknowledged(slack):
    slack.host.receive.side_effect = [OSError("disk full"), None]
    assert [(await post(slack, message("hi"))).status for _ in range(2)] == [503, 200]


async def test_an_unreadable_event_is_acknowledged_and_skipped(slack):
    assert (await post(slack, {"event": {"type": "message", "text": "no channel"}})).status == 200
    assert not received(slack)


async def test_a_commands_notice_is_its_answer(slack):
    slack.host.receive.return_value = Notice("Fresh start.")
    form = {"command": "/seedgate", "text": "new", "user_id": "U1", "channel_id": "C1", "trigger_id": "1"}
    body = json.loads((await post(slack, urlencode(form))).body)
    assert (body["response_type"], body["text"]) == ("ephemeral", "Fresh start.")


async def test_a_click_arrives_as_a_form(slack):
    click = {"type": "block_actions", "trigger_id": "1", "user": {"id": "U1"}, "channel": {"id": "C1"}}
    await post(slack, urlencode({"payload": json.dumps(click | {"actions": [{"value": "approve:1"}]})}))
    assert [event.value for event in received(slack)] == ["approve:1"]


async def test_a_rooms_new_id_is_passed_on(slack):
    await slack.handle({"event": {"type": "channel_id_changed", "old_channel_id": "G1", "new_channel_id": "C1"}})
    assert received(slack) == [Renumbered("G1", "C1")]


async def test_a_slow_name_does_not_let_the_next_message_overtake(slack):
    second_is_known = asyncio.Event()

    async def users_info(user):
        if user == "USLOW":
            await second_is_known.wait()
        second_is_known.set()
        return answer(user={"name": user.lower()})

    slack.web.users_info.side_effect = users_info
    await asyncio.gather(slack.handle(message("one", "USLOW")), slack.handle(message("two")))
    assert [event.text for event in received(slack)] == ["one", "two"]


@pytest.mark.parametrize("fault", ["fails", "hangs"])
async def test_a_message_does_without_its_name(slack, monkeypatch, fault):
    async def users_info(user):
        if fault == "hangs":
            await asyncio.Event().wait()
        raise ConnectionResetError

    monkeypatch.setattr(directory_module, "PATIENCE", 0)
    slack.web.users_info.side_effect = users_info
    await slack.handle(message("hi"))
    assert [event.author.name for event in received(slack)] == ["U1"]


async def test_leaving_a_group_counts_within_seconds(slack):
    slack.web.usergroups_users_list.side_effect = [answer(users=["U1"]), answer(users=[])]
    assert [await slack.directory.groups("U1", ["S1"]) for _ in range(2)] == [{"S1"}, {"S1"}]
    slack.clock.now += GROUP_SECONDS
    assert not await slack.directory.groups("U1", ["S1"])
