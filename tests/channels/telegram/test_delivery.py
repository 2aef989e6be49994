"""What the shared contract tests do not reach: Telegram's own refusals, prompts and the webhook."""

import asyncio
import json
import traceback
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from channels.conformance.account import RecordingHost
from channels.content import File, Reply
from channels.events import Click, Message, Place, Prompt, Submission
from channels.failures import Moved, Refused, Unauthorized, Unavailable
from channels.telegram import PLATFORM, TelegramSettings
from channels.telegram.webhook import SECRET_HEADER, secret_for
from tests.fakes.telegram import Telegram

pytestmark = pytest.mark.usefixtures("untimed")

TOKEN = "7:SECRET-OF-THE-BOT"
BOT = {"id": 7, "is_bot": True, "first_name": "Desk", "username": "desk_bot"}
SIGNED = {SECRET_HEADER: secret_for(TOKEN)}
ROOM = Place("-5")


def message(number, user=None, **fields):
    author = {"id": user, "is_bot": False, "first_name": "Ana"} if user else BOT
    return {
        "message_id": number,
        "date": 1,
        "chat": {"id": -5, "type": "group"},
        "from": author,
        "text": "hi",
        **fields,
    }


def update(**fields):
    return json.dumps({"update_id": 1, **fields}).encode()


def refusal(status, description, **parameters):
    return {"ok": False, "error_code": status, "description": description, "parameters": parameters}


@asynccontextmanager
async def telegram(*refusals, delivery="webhook", token=TOKEN, **results):
    """An adapter, and its calls. The server gives `refusals` in turn, and then says yes to everything."""
    calls, waiting = [], list(refusals)
    results = {"getMe": BOT, "getWebhookInfo": webhook_info(""), "sendMessage": message(40), **results}

    async def answer(request):
        method = request.match_info["method"]
        calls.append((method, dict(await request.post())))
        body = waiting.pop(0) if waiting else {"ok": True, "result": results.get(method, True)}
        return web.json_response(body, status=body.get("error_code", 200))

    app = web.Application()
    app.router.add_post("/bot{token}/{method}", answer)
    async with TestServer(app) as server:
        settings = TelegramSettings(token=token, delivery=delivery, api_url=str(server.make_url("")))
        adapter = PLATFORM.connect(settings, "https://gate.example/hook")
        try:
            yield adapter, calls
        finally:
            await adapter.close()


def webhook_info(url):
    return {"url": url, "has_custom_certificate": False, "pending_update_count": 0}


async def post(adapter, content):
    return await adapter.send(ROOM, adapter.render(content)[0], "key")


async def listen_until_connected(adapter, commands=None):
    host = RecordingHost()
    host.commands |= commands or {}
    listening = asyncio.create_task(adapter.listen(host))
    await host.next_connection()
    listening.cancel()
    await asyncio.gather(listening, return_exceptions=True)


@pytest.mark.parametrize(
    ("answer", "failure", "words"),
    [
        (refusal(400, "upgraded", migrate_to_chat_id=-1005), Moved, "-1005"),
        (refusal(403, "bot was kicked"), Refused, "kicked"),
        (refusal(413, "too large"), Refused, "too large"),
        (refusal(404, "Not Found"), Unauthorized, "BotFather"),
        (refusal(409, "Conflict"), Unavailable, "another program"),
        (refusal(502, f"no route to /bot{TOKEN}"), Unavailable, "no route"),
        ({"error_code": 502, "path": TOKEN}, Unavailable, "api_url"),
    ],
)
async def test_refusals_are_sorted_and_show_no_token(answer, failure, words):
    async with telegram(answer) as (adapter, _):
        with pytest.raises(failure, match=words) as raised:
            await post(adapter, Reply(markdown="hi"))
    assert "SECRET" not in "".join(traceback.format_exception(raised.value))


async def test_a_malformed_token_is_unauthorized_without_a_call():
    async with telegram(token="no token") as (adapter, calls):
        with pytest.raises(Unauthorized, match="BotFather"):
            await adapter.listen(RecordingHost())
    assert not calls


async def test_refused_formatting_goes_out_plain():
    async with telegram(refusal(400, "Bad Request: entity URL is invalid")) as (adapter, calls):
        assert await post(adapter, Reply(markdown="[a](https://a.org)")) == "40"
    assert [(sent["text"], "entities" in sent) for _, sent in calls] == [("a", True), ("a (https://a.org)", False)]


async def test_a_forbidden_voice_note_goes_as_a_document():
    async with telegram(refusal(400, "VOICE_MESSAGES_FORBIDDEN"), sendDocument=message(41)) as (adapter, calls):
        assert await post(adapter, File(name="a.ogg", data=b"OggS", mime="audio/ogg", voice=True)) == "41"
    assert [method for method, _ in calls] == ["sendVoice", "sendDocument"]


@pytest.mark.parametrize("leftover", ["", "https://old.example"])
async def test_polling_removes_a_webhook_only_if_there_is_one(leftover):
    async with telegram(delivery="polling", getUpdates=[], getWebhookInfo=webhook_info(leftover)) as (adapter, calls):
        await listen_until_connected(adapter)
        assert (await adapter.webhook(RecordingHost(), SIGNED, update())).status == 404
    assert ("deleteWebhook" in dict(calls)) == bool(leftover)


async def test_the_webhook_is_registered_with_its_secret():
    async with telegram() as (adapter, calls):
        await listen_until_connected(adapter)
    registered = dict(calls)["setWebhook"]
    assert (registered["url"], registered["secret_token"]) == ("https://gate.example/hook", SIGNED[SECRET_HEADER])


@pytest.mark.parametrize(
    ("headers", "body", "status", "events"),
    [
        (SIGNED, update(message=message(1, 501)), 200, 1),
        ({}, update(message=message(1, 501)), 401, 0),
        ({SECRET_HEADER: "wröng"}, update(message=message(1, 501)), 401, 0),
        (SIGNED, update(message="unreadable"), 200, 0),
        (SIGNED, b"\xff{", 400, 0),
    ],
)
async def test_a_delivery_needs_the_secret(headers, body, status, events):
    host = RecordingHost()
    async with telegram() as (adapter, _):
        assert (await adapter.webhook(host, headers, body)).status == status
    assert host.events.qsize() == events


async def test_a_delivery_that_was_not_stored_is_not_confirmed():
    async def full_disk(event):
        raise OSError("no space left")

    host = RecordingHost()
    host.store = full_disk
    async with telegram() as (adapter, _):
        assert (await adapter.webhook(host, SIGNED, update(message=message(1, 501)))).status == 503


async def test_only_the_person_asked_can_answer_a_prompt_even_at_once():
    host = RecordingHost()
    host.response = Prompt("Edit", "New arguments", "edit:1")
    click = {"id": "1", "from": message(0, 501)["from"], "chat_instance": "c", "data": "x", "message": message(30)}
    async with telegram() as (adapter, _):
        await adapter.webhook(host, SIGNED, update(callback_query=click))
        for number, user, parent in [(41, 502, 40), (42, 501, 40), (43, 502, 30)]:
            await adapter.webhook(host, SIGNED, update(message=message(number, user, reply_to_message=message(parent))))
    await host.next(Click)
    submission = await host.next(Submission)
    assert (submission.id, submission.value, submission.place) == ("42", "edit:1", ROOM)
    assert (await host.next(Message)).id == "43"


@pytest.mark.parametrize("letter", ["a", "語"])
async def test_a_menu_of_many_skills_is_cut_to_what_telegram_takes(letter, caplog):
    skills = {f"release-notes-{number}": letter * 100 for number in range(99)}
    async with Telegram() as fake:
        adapter = PLATFORM.connect(TelegramSettings(**fake.settings), None)
        await listen_until_connected(adapter, skills)
        await adapter.close()
    assert len(fake.commands) == 100 and "Left out: release-notes-98" in caplog.text
    assert fake.commands["new"]["description"] == "Start a new conversation"
    assert set(fake.commands["release_notes_0"]["description"]) == {letter}
