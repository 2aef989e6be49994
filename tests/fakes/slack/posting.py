"""Creating, changing and deleting the bot's messages."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from ..chat import Chat, Message
from ..records import File, Json, User
from ..server import truthy
from .blocks import check_blocks
from .errors import refuse
from .render import Rendering

if TYPE_CHECKING:
    from .service import Slack


def structured(params: Json, key: str) -> Any:
    """A parameter that form bodies carry as JSON text."""
    value = params.get(key)
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value) if value else None
    except ValueError:
        raise refuse(f"invalid_{key}_format" if key in ("blocks", "metadata") else "invalid_arguments") from None


def content_of(params: Json, *, required: bool = True) -> Json:
    """The validated text, blocks and metadata that a request sets."""
    content: Json = {"text": str(params["text"])} if "text" in params else {}
    for key in ("blocks", "metadata"):
        if (value := structured(params, key)) is not None:
            content[key] = value
    if required and not any(content.get(key) for key in ("text", "blocks")):
        raise refuse("no_text")
    if len(content.get("text", "")) > 40000:
        raise refuse("msg_too_long")
    check_blocks(content.get("blocks", []))
    if content.get("metadata") and not {"event_type", "event_payload"} <= content["metadata"].keys():
        raise refuse("invalid_metadata_schema")
    return content


def post(
    slack: Slack,
    chat: Chat,
    content: Json,
    params: Json,
    *,
    only_for: User | None = None,
    files: list[tuple[File, Json]] | None = None,
) -> Message:
    shown = Rendering(content, slack.name_of, link_names=truthy(params.get("link_names")))
    message = Message(chat, slack.next_message_id(chat), slack.bot, shown.text, only_for=only_for)
    message.buttons, message.pinged = shown.buttons, set() if only_for else shown.pinged
    # An unknown thread_ts is not an error: the message lands in the channel.
    if parent := chat.find(params.get("thread_ts")):
        message.thread = parent.thread or parent.id
    message.raw = slack.envelope(message) | content
    if files:
        message.files = [file for file, _ in files]
        message.raw |= {"subtype": "file_share", "files": [info for _, info in files]}
    slack.store(message)
    if not only_for:
        slack.emit_message(chat, message.raw)
    elif interaction := chat.latest_interaction.get(only_for):
        interaction.notify(message.text)
    return message


def update(slack: Slack, message: Message, content: Json) -> None:
    previous = message.raw
    raw = previous | content
    if "text" in content and "blocks" not in content:
        raw.pop("blocks", None)
    shown = Rendering(raw, slack.name_of)
    message.raw = raw | {"edited": {"user": message.author.id, "ts": slack.next_message_id(message.chat)}}
    if message.streaming:
        message.pinged |= shown.pinged
    message.revise(shown.text, shown.buttons)
    if not message.only_for:
        slack.emit_change(message, "message_changed", message=message.raw, previous_message=previous)


def delete(slack: Slack, message: Message) -> None:
    message.remove()
    if not message.only_for:
        slack.emit_change(message, "message_deleted", deleted_ts=message.id, previous_message=message.raw)
