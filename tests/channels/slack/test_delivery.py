"""From a signed request or a payload to the host, with the Web API replaced."""

import asyncio
import json
from functools import partial
from types import SimpleNamespace
from unittest.mock import AsyncMock
from urllib.parse import urlencode

import pytest
from slack_bolt import BoltResponse
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier
from slack_sdk.web.async_client import AsyncWebClient

from channels.events import Notice, Renumbered
from channels.failures import Unauthorized
from channels.slack import socket_mode
from channels.slack.api import Api, Identity
from channels.slack.directory import GROUP_SECONDS, Directory
from channels.slack.dispatch import Dispatcher
from channels.timeouts import Timeouts
from tests.harness.timeouts import NEVER

NOW = 1_700_000_000
CLICK = {
    "type": "block_actions",
    "trigger_id": "1",
    "user": {"id": "U1"},
    "channel": {"id": "C1"},
    "actions": [{"action_id": "0", "value": "approve:1"}],
}
COMMAND = {"command": "/seedgate", "text": "new", "user_id": "U1", "channel_id": "C1", "trigger_id": "1"}
VIEW = {"id": "V1", "type": "modal", "callback_id": "", "private_metadata": '["edit:1", "C1", null]'}
TYPED = {"values": {"answer": {"answer": {"value": "40"}}}}
SUBMISSION = {"type": "view_submission", "user": {"id": "U1"}, "view": VIEW | {"state": TYPED}}


def answer(**data):
    return SimpleNamespace(data=data)


def event(**fields):
    return {"type": "event_callback", "event": fields}


def message(text, user="U1"):
    return event(type="message", channel="C1", user=user, ts="2.0", thread_ts="1.0", text=text)


@pytest.fixture
async def slack(monkeypatch, tmp_path):
    monkeypatch.setattr("slack_sdk.signature.Clock.now", lambda _: NOW)
    # With these in the environment, Bolt sets up OAuth, which must not take the place of our own `authorize`.
    for name, value in {"SLACK_CLIENT_ID": "1", "SLACK_CLIENT_SECRET": "2", "HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    api, host, clock = AsyncMock(), AsyncMock(commands={"new": ""}), SimpleNamespace(now=0)
    api.identity.return_value = Identity("UBOT", "BBOT", "T1", "https://acme.slack.com/")
    api.web.users_info.return_value = answer(user={"name": "ana", "team_id": "T1"})
    host.receive.return_value = None
    directory = Directory(api, timeouts := Timeouts(slack_profile=NEVER), lambda: clock.now)
    dispatcher = Dispatcher(api, directory, "secret")
    handle = partial(dispatcher.envelope, host)
    yield SimpleNamespace(
        api=api,
        timeouts=timeouts,
        web=api.web,
        host=host,
        clock=clock,
        directory=directory,
        handle=handle,
        webhook=partial(dispatcher.webhook, host),
    )
    await dispatcher.close()
    await directory.close()
    assert not list(tmp_path.iterdir())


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
    return await slack.webhook(headers, body)


@pytest.mark.parametrize("fault", [{"secret": "other"}, {"at": NOW - 301}])
async def test_a_wrong_or_old_signature_is_refused(slack, fault):
    assert (await post(slack, message("hi"), **fault)).status == 401
    assert not received(slack)


async def test_the_challenge_is_echoed(slack):
    echo = await post(slack, {"type": "url_verification", "challenge": "abc"})
    assert (json.loads(echo.body), echo.content_type) == ({"challenge": "abc"}, "application/json")


@pytest.fixture(params=["http", "socket"])
def deliver(request, slack):
    return partial(post, slack) if request.param == "http" else slack.handle


RENUMBERED = event(type="channel_id_changed", old_channel_id="G1", new_channel_id="C1")
each_kind = pytest.mark.parametrize("payload", [message("hi"), RENUMBERED, CLICK, SUBMISSION, COMMAND])


@each_kind
@pytest.mark.parametrize("error", [OSError("disk full"), ValueError("as a bad payload would raise")])
async def test_what_was_not_stored_is_not_acknowledged(slack, deliver, payload, error):
    slack.host.receive.side_effect = [error, None]
    assert [(await deliver(payload)).status for _ in range(2)] == [503, 200]
    assert len(received(slack)) == 2


@each_kind
async def test_nothing_is_acknowledged_while_auth_test_fails(slack, deliver, payload):
    slack.api.identity.side_effect = [Unauthorized("token_revoked"), slack.api.identity.return_value]
    assert [(await deliver(payload)).status for _ in range(2)] == [503, 200]
    assert len(received(slack)) == 1


async def test_slacks_own_error_from_auth_test_does_not_reach_bolt(slack):
    api = Api("xoxb-1", "http://127.0.0.1/")
    refusal = SimpleNamespace(status_code=200, data={"error": "invalid_auth"}, headers={})
    api.web.auth_test = AsyncMock(side_effect=SlackApiError("no", refusal))
    assert (await Dispatcher(api, slack.directory, "").envelope(slack.host, message("hi"))).status == 503
    await api.close()


@pytest.mark.parametrize(("status", "acknowledgements"), [(503, 0), (200, 1)])
async def test_the_socket_acknowledges_only_what_bolt_does(status, acknowledgements):
    api = SimpleNamespace(web=AsyncWebClient())
    connection = socket_mode._Connection(api, "xapp-1", AsyncMock(return_value=BoltResponse(status=status)), Timeouts())
    connection.send_socket_mode_response = AsyncMock()
    await connection.run_message_listeners({"envelope_id": "1", "payload": message("hi")}, "")
    await connection.envelopes.wait(60)
    await connection.close()
    assert connection.send_socket_mode_response.await_count == acknowledgements


@pytest.mark.parametrize(
    "payload",
    [
        event(type="message", text="no channel"),
        event(type="reaction_added"),
        message("mine", "UBOT"),
        {"command": "/x"},
        {},
    ],
)
async def test_what_is_unreadable_or_of_no_use_is_acknowledged_and_skipped(slack, deliver, payload):
    assert (await deliver(payload)).status == 200
    assert not received(slack)


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff", b"[" * 100_000], ids=["cut", "list", "binary", "deep"])
async def test_a_body_that_is_no_payload_is_refused(slack, body):
    assert (await slack.webhook({"content-type": "application/json"}, body)).status in (400, 401)


async def test_a_commands_notice_is_its_answer(slack):
    slack.host.receive.return_value = Notice("Fresh start.")
    body = json.loads((await post(slack, urlencode(COMMAND))).body)
    assert (body["response_type"], body["text"]) == ("ephemeral", "Fresh start.")


async def test_a_click_arrives_as_a_form(slack):
    await post(slack, urlencode({"payload": json.dumps(CLICK)}))
    assert [event.value for event in received(slack)] == ["approve:1"]


async def test_a_rooms_new_id_is_passed_on(slack):
    await slack.handle(RENUMBERED)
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
async def test_a_message_does_without_its_name(slack, fault):
    async def users_info(user):
        if fault == "hangs":
            await asyncio.Event().wait()
        raise ConnectionResetError

    slack.timeouts.slack_profile = 0
    slack.web.users_info.side_effect = users_info
    await slack.handle(message("hi"))
    assert [event.author.name for event in received(slack)] == ["U1"]


async def test_leaving_a_group_counts_within_seconds(slack):
    slack.web.usergroups_users_list.side_effect = [answer(users=["U1"]), answer(users=[])]
    assert [await slack.directory.groups("U1", ["S1"]) for _ in range(2)] == [{"S1"}, {"S1"}]
    slack.clock.now += GROUP_SECONDS
    assert not await slack.directory.groups("U1", ["S1"])
