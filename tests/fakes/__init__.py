"""Strict loopback servers that the real SDKs talk to: Telegram, Slack, Discord and an OpenAI-compatible model.

    async with Slack() as slack, Model() as model:
        ann, room = slack.user("ann"), slack.room("support")
        model.behaviour = lambda request: "done" if request.tool_results else ToolCall("deploy", {"env": "prod"})
        ...  # start the gateway with slack.settings as the account and model.settings as the model
        await slack.connected()
        await room.say(ann, "ship it", mention=True)
        card = await room.expect(lambda message: message.buttons)
        await card.click(ann, "approve")
        await room.expect("done")
        assert not slack.violations

They run in the caller's event loop. Every wait wakes on an event, and raises AssertionError after PATIENCE.

A platform    name, settings, bot, user(name, roles=, bot=), room(name), dm(user), role(name), mention(user), commands,
              await connected(), calls, violations (what the service would refuse, and late acknowledgements),
              ack_deadline (three seconds, as on the services. The tests lengthen it: see tests/conftest.py)
  its faults  rate_limit(times, retry_after), fail(times, status) and swallow_reply(times) hit sends and edits, or the
              methods that match only="regex"; drop_connection(), stall(), redeliver(message), send_unparsable(),
              request_reconnect() (Slack and Discord), clear_faults()
A chat        await say(user, text, mention=, thread=, reply_to=, attachment=), open_thread(user),
              command(user, name, args), expect(substring or predicate); replies, messages, typing
A message     text (as a person sees it), raw, thread, reply_to, buttons, files, pinged, only_for, edits, deleted,
              acked_in; await click(user, label), edit(text), until(predicate). Later changes show in the same object.
A click       or a command: acked_in, notices, await expect_notice(substring), expect_modal() and its submit(text).
              Telegram has no modals: expect the bot's prompt, and say(..., reply_to=prompt).
The model     behaviour: a function, plain or async, from a ModelRequest to a string, a ToolCall, a list of them or a
              Reply (it echoes by default); settings, requests, await expect(predicate), violations, errors,
              context_limit, chunk_size, before_chunk (awaited with each chunk's number, to hold a stream)
  its faults  rate_limit(times, retry_after), fail(times, status), hang(times), cut_stream(times, after_chunks)
Claude        behaviour, settings, violations (stale thinking, a misplaced cache mark), readings (what was cached)

The rules come from the platforms' references and the SDKs' sources. None was compared with a live service.
"""

from .chat import Chat, Message
from .discord import Discord
from .model import Claude, Model, ModelRequest, Reply, ToolCall
from .platform import Platform
from .records import File, User
from .slack import Slack
from .telegram import Telegram

PLATFORMS = (Telegram, Slack, Discord)

__all__ = [
    "PLATFORMS",
    "Chat",
    "Claude",
    "Discord",
    "File",
    "Message",
    "Model",
    "ModelRequest",
    "Platform",
    "Reply",
    "Slack",
    "Telegram",
    "ToolCall",
    "User",
]
