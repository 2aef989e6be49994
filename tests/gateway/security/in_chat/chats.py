"""Two things that differ by platform: how a forward arrives, and what can be clicked."""

import re

from tests.fakes import Message
from tests.fakes.discord import posting
from tests.fakes.telegram.entities import covered

_CODE = re.compile(r"```.*?```|(?<!\\)(`{1,2}).+?\1", re.S)
_ADDRESS = re.compile(r"https?://[^\s<>|)]+")


def forward(chat, user, text, thread=None):
    """`user` passes on somebody else's words, and adds none of their own."""
    platform = chat.platform
    message = Message(chat, platform.next_message_id(chat), user, text, thread=thread)
    if platform.name == "telegram":
        platform._record(message)
        message.raw["forward_origin"] = {"type": "hidden_user", "date": 1, "sender_user_name": "Somebody"}
        platform.updates.push("message", message.raw, message.acknowledge)
    elif platform.name == "slack":
        message.raw = platform.envelope(message) | {"attachments": [{"is_share": True, "text": text}]}
        platform.store(message)
        platform.emit_message(chat, message.raw, message)
    else:
        message.raw = posting.blank(platform, message) | {"message_snapshots": [{"message": {"content": text}}]}
        posting.publish(platform, message, {})
    return message


def clickable(message):
    """The web addresses that a click on this message can open."""
    raw = message.raw
    if message.chat.platform.name == "telegram":
        links = (each for each in raw.get("entities", ()) if each["type"] in ("url", "text_link"))
        return {each.get("url") or covered(raw["text"], each) for each in links}
    return set(_addresses(raw.get("blocks") or raw.get("content") or raw.get("text", "")))


def _addresses(node):
    if isinstance(node, str):
        yield from _ADDRESS.findall(_CODE.sub(" ", node))
    elif isinstance(node, list):
        for child in node:
            yield from _addresses(child)
    elif not node.get("style", {}).get("code") and node["type"] != "rich_text_preformatted":
        yield from _addresses([node[key] for key in ("url", "text", "elements") if key in node])
