"""Creating, changing and deleting messages."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..chat import Message
from ..records import File, Json
from . import objects
from .content import buttons_of, check_message, mentions_of, visible_text
from .errors import check_length, refuse
from .gateway import DIRECT_MESSAGES, GUILD_MESSAGES

if TYPE_CHECKING:
    from .service import Discord

MENTION_ALL = {"parse": ["users", "roles", "everyone"], "replied_user": True}
UPLOAD_LIMIT = 10 << 20


def blank(discord: Discord, message: Message) -> Json:
    """A message object with nothing in it yet."""
    raw: Json = {
        "id": message.id,
        "type": 0,
        "channel_id": message.thread or message.chat.id,
        "author": objects.user(message.author),
        "content": "",
        "timestamp": objects.now(),
        "edited_timestamp": None,
        "flags": 0,
        **dict.fromkeys(("tts", "pinned", "mention_everyone"), False),
        **{key: [] for key in ("mentions", "mention_roles", "attachments", "embeds", "components")},
    }
    if not message.chat.peer:
        raw |= {"guild_id": discord.guild_id, "member": objects.membership(discord, message.author)}
    if parent := message.reply_to:
        reference = {"type": 0, "message_id": parent.id, "channel_id": parent.raw["channel_id"]}
        raw |= {"type": 19, "message_reference": reference | {k: raw[k] for k in ("guild_id",) if k in raw}}
        raw["referenced_message"] = {k: v for k, v in parent.raw.items() if k != "referenced_message"}
    return raw


def _merged(discord: Discord, message: Message, body: Json) -> tuple[Json, list[File]]:
    raw = dict(message.raw)
    for key, empty in (("content", ""), ("components", [])):
        if key in body:
            raw[key] = body[key] or empty
    raw["flags"] |= body.get("flags") or 0
    uploads = [value for value in body.values() if isinstance(value, File)]
    check_length(uploads, "attachments", 10)
    if any(len(file.data) > UPLOAD_LIMIT for file in uploads):
        raise refuse(413, 40005, "Request entity too large")
    if message.author is discord.bot:
        check_message(raw, bool(message.files or uploads))
    raw |= {"content": raw["content"].strip(), "attachments": raw["attachments"] + [*map(discord.add_file, uploads)]}
    return raw, uploads or message.files


def publish(discord: Discord, message: Message, body: Json) -> Json:
    """Fill a blank message from a request body and put it in its chat."""
    raw, files = _merged(discord, message, body)
    allowed = MENTION_ALL if body.get("allowed_mentions") is None else body["allowed_mentions"]
    user_ids, role_ids, everyone = mentions_of(raw, allowed)
    if message.reply_to and allowed.get("replied_user"):
        user_ids.append(message.reply_to.author.id)
    users = [user for each in dict.fromkeys(user_ids) if (user := discord.find_user(each))]
    roles = {role: name for name, role in discord.roles.items() if role in role_ids}
    everyone = everyone and not message.chat.peer
    raw["mentions"] = [
        objects.user(user) | ({} if message.chat.peer else {"member": objects.membership(discord, user)})
        for user in users
    ]
    raw |= {"mention_roles": list(roles), "mention_everyone": everyone}
    message.raw, message.files = raw, files
    if message.thread and not message.only_for:
        discord.threads[message.thread]["last_message_id"] = message.id
        discord.threads[message.thread]["thread_metadata"]["archived"] = False
    message.text, message.buttons = visible_text(discord, raw), buttons_of(raw)
    if not message.only_for:
        message.pinged = {user.name for user in users} | {f"role:{name}" for name in roles.values()}
        message.pinged |= {"everyone"} if everyone else set()
        discord.gateway.dispatch_message("MESSAGE_CREATE", raw)
    return message.chat.add(message).raw


def update(discord: Discord, message: Message, body: Json) -> Json:
    raw, message.files = _merged(discord, message, body)
    message.raw = raw | {"edited_timestamp": objects.now()}
    message.revise(visible_text(discord, raw), buttons_of(raw))
    if not message.only_for:
        discord.gateway.dispatch_message("MESSAGE_UPDATE", message.raw)
    return message.raw


def delete(discord: Discord, message: Message) -> None:
    message.remove()
    if not message.only_for:
        event = {key: value for key, value in message.raw.items() if key in ("id", "channel_id", "guild_id")}
        discord.gateway.dispatch("MESSAGE_DELETE", event, DIRECT_MESSAGES if message.chat.peer else GUILD_MESSAGES)
