"""The kinds of row that 0.4 added. They are made in the console's chats, which need no platform to remember them."""

from datetime import UTC, datetime

import httpx2

from channels.events import Message, Place, User
from gateway.app.console.chat import uploads
from gateway.app.console.chat_client import ChatClient
from gateway.core.people import OPERATOR
from gateway.features.mcp.oauth import Account
from gateway.features.sign_in import links, sessions
from gateway.pipeline.inbound import login
from gateway.storage.db.tables import Approval, Kind, MessagePart, Status
from gateway.storage.db.transaction import Tx
from tests.fakes import ToolCall
from tests.gateway.app.api.test_api import BILLING, KEYS, TOKEN
from tests.gateway.ops.privacy.support import rest

COOKIE_NOTE = "the cookie of the saved session"
QUESTION = ToolCall("ask_user", {"question": "Which colour?", "options": ["Teal", "Ochre"]})
API_REFUND = {"order": 18, "amount": 5}
API_HISTORY = [{"role": "user", "content": "My cat is Tibbles."}, {"role": "assistant", "content": "Noted."}]
HTTP = {"token": TOKEN, "keys": {"billing": KEYS["billing"] | {"seeds": ["office"]}}}


def set_up(site):
    site.config["embeddings"] = "off"
    site.config["reviewers"]["office"] = {"channels": "web:inbox", "approvers": OPERATOR.id, "grants": ["task", "1h"]}
    handoff = {"to": "web:inbox", "staff": [OPERATOR.id]}
    site.seed("office", tools=["ask_user", "add_note", "refund"], reviewers="office", handoff=handoff, stream=False)


def chat(site, name):
    return ChatClient.of(site.runtime, OPERATOR, "office", name)


async def say(site, name, text, *steps, files=()):
    """With no steps, the text is sent as it is."""
    tag = f" {site.director.script(*steps).tag}" if steps else ""
    await chat(site, name).say(f"{name}-{text}", text + tag, files)
    await rest(site)


def pending(site, name, kind=Kind.CALL):
    (found,) = site.rows(Approval, status=Status.PENDING, conversation=chat(site, name).conversation, kind=kind)
    return found


async def press(site, request, action, text=None):
    await ChatClient(site.runtime, Place("inbox")).press(f"{action}:{request.id}:{request.revision}", text)
    await rest(site)


def note(text):
    return ToolCall("add_note", {"text": text})


async def ask_over_http(api, tag):
    messages, once = [*API_HISTORY, {"role": "user", "content": tag}], {"Idempotency-Key": "once"}
    headers = {"Authorization": f"Bearer {BILLING}", **once}
    return await api.request("POST", "/v1/chat/completions", headers, json={"model": "office", "messages": messages})


async def play(site, api, keys):
    """`keys` encrypt the OAuth tokens. Unlike a site's own on SQLite, they need no file."""
    store = site.runtime.store
    await say(site, "question", "Paint it.", QUESTION)

    await say(site, "handoff", "My kettle leaks.", ToolCall("hand_off", {"reason": "She wants a person"}))
    await say(site, "handoff", "It is the blue one.")
    await press(site, pending(site, "handoff", Kind.HANDOFF), "reply", "We will send another.")

    await say(site, "task", "Do the task.", note("first"), QUESTION)
    await press(site, pending(site, "task"), "task")
    await say(site, "hour", "Note this.", note("timed"))
    await press(site, pending(site, "hour"), "grant")

    upload = await store.write(uploads.add, OPERATOR.id, "plan.txt", "", b"Ferry at nine.")
    await say(site, "upload", "Read my plan.", "I have read it.", files=[upload])

    await ask_over_http(api, site.director.script(ToolCall("refund", API_REFUND)).tag)

    cookie = await store.write(sessions.start, site.runtime.project, TOKEN, OPERATOR, "token")
    await store.write(Tx.remember, COOKIE_NOTE, cookie.value)
    await store.write(links.issue, login.PURPOSE, OPERATOR, {})
    await _sign_in(site, keys)
    await store.write(_keep_a_part)


async def _sign_in(site, keys):
    runtime = site.runtime
    account = Account(runtime.project, runtime.store, keys, runtime.secrets, "tracker", OPERATOR.id, "http://127.0.0.1")
    async with httpx2.AsyncClient(trust_env=False) as browser:
        consent = (await browser.get((await account.start("browser")).url)).headers["location"]
        await account.finish("browser", (await browser.get(f"{consent}&account=ana")).headers["location"])


def _keep_a_part(tx):
    """Of an account that is gone, so that no gateway takes it."""
    part = Message(
        "1", Place("1"), User("1", "ana"), "An album", datetime.fromtimestamp(tx.now, UTC), may_continue=True
    )
    tx.insert(MessagePart, key="gone 1 1", account="gone", person="gone:user:1", message=part, received_at=tx.now)
