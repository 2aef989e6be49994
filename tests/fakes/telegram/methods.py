"""The Bot API methods."""

from __future__ import annotations

import re
import time
from collections.abc import Awaitable, Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from aiohttp.web import Request

from ..chat import Chat, Message
from ..records import File, Json
from ..server import truthy
from .content import keyboard_of, structured, text_of
from .entities import covered
from .errors import bad, refuse

if TYPE_CHECKING:
    from .service import Telegram

Method = Callable[["Telegram", Json, Request], Awaitable[Any]]
METHODS: dict[str, Method] = {}
SENDS: set[str] = set()

QUERY_LIFETIME = 15
NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup "
    "are exactly the same as a current content and reply markup of the message"
)


def method(*names: str, sends: bool = False) -> Callable[[Method], Method]:
    def register(handler: Method) -> Method:
        for name in names:
            METHODS[name.lower()] = handler
            if sends:
                SENDS.add(name.lower())
        return handler

    return register


def _chat(tg: Telegram, params: Json) -> Chat:
    chat_id = str(params.get("chat_id", ""))
    if not chat_id:
        raise bad("chat_id is empty")
    if chat_id in tg.chats:
        return tg.chats[chat_id]
    if chat_id in tg.users:
        raise refuse(403, "Forbidden: bot can't initiate conversation with a user")
    raise bad("chat not found")


def _thread(tg: Telegram, chat: Chat, params: Json) -> str | None:
    thread = str(params.get("message_thread_id") or "")
    if thread and thread not in tg.topics.get(chat.id, {}):
        raise bad("message thread not found")
    return thread or None


def _target(tg: Telegram, params: Json, verb: str) -> Message:
    if message := _chat(tg, params).find(params.get("message_id")):
        return message
    raise bad(f"message to {verb} not found")


def _text_fields(text: str, entities: list[Json]) -> Json:
    return {"text": text} | ({"entities": entities} if entities else {})


def _pinged(tg: Telegram, message: Message, entities: list[Json], *, silent: bool) -> set[str]:
    users = [message.reply_to.author if message.reply_to and not silent else None]
    for entity in entities:
        if entity["type"] == "mention":
            users.append(tg.named_users.get(covered(message.text, entity)[1:]))
        elif entity["type"] == "text_mention":
            users.append(tg.users.get(str(entity["user"]["id"])))
        elif entity.get("url", "").startswith("tg://user?id="):
            users.append(tg.users.get(entity["url"].partition("=")[2]))
    return {user.name for user in users if user and not user.bot}


def _post(
    tg: Telegram,
    params: Json,
    text: str,
    entities: list[Json],
    fields: Json,
    *,
    file: File | None = None,
) -> Json:
    chat = _chat(tg, params)
    thread, (markup, keyboard) = _thread(tg, chat, params), keyboard_of(params)
    reply = structured(params, "reply_parameters") or {}
    parent_id = reply.get("message_id")
    parent = chat.find(parent_id)
    optional = truthy(reply.get("allow_sending_without_reply"))
    if parent_id and not parent and not optional and str(parent_id) not in tg.topics.get(chat.id, {}):
        raise bad("message to be replied not found")
    message = Message(chat, tg.next_message_id(chat), tg.bot, text, reply_to=parent)
    message.thread = thread or (parent.thread if parent else None)
    message.buttons, message.files = keyboard, [file] if file else []
    message.pinged = _pinged(tg, message, entities, silent=truthy(params.get("disable_notification")))
    message.raw = tg.envelope(message) | fields | ({"reply_markup": markup} if markup else {})
    return chat.add(message).raw


@method("getMe")
async def get_me(tg: Telegram, params: Json, request: Request) -> Json:
    return tg.user_json(tg.bot) | {
        "can_join_groups": True,
        "can_read_all_group_messages": not tg.privacy_mode,
        "supports_inline_queries": False,
    }


@method("getChat")
async def get_chat(tg: Telegram, params: Json, request: Request) -> Json:
    gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels")
    details = {"accent_color_id": 0, "max_reaction_count": 11, "accepted_gift_types": dict.fromkeys(gifts, False)}
    return tg.chat_json(_chat(tg, params)) | details


@method("getChatMember")
async def get_chat_member(tg: Telegram, params: Json, request: Request) -> Json:
    chat = _chat(tg, params)
    if not (user := tg.find_user(params.get("user_id"))):
        raise bad("member not found")
    status = "left" if (chat.id, user.id) in tg.outsiders else "member"
    return {"status": tg.bot_status if user is tg.bot else status, "user": tg.user_json(user)}


@method("getUpdates")
async def get_updates(tg: Telegram, params: Json, request: Request) -> list[Json]:
    if tg.webhook:
        raise refuse(
            409,
            "Conflict: can't use getUpdates method while webhook is active; "
            "use deleteWebhook to delete the webhook first",
        )
    if (allowed := structured(params, "allowed_updates")) is not None:
        tg.updates.allowed = allowed
    limit = min(max(int(params.get("limit", 100)), 1), 100)
    timeout = min(float(params.get("timeout", 0)), 50)
    return await tg.updates.poll(request, int(params.get("offset", 0)), limit, timeout)


@method("setWebhook", "deleteWebhook")
async def set_webhook(tg: Telegram, params: Json, request: Request) -> bool:
    tg.webhook = params.get("url", "")
    return True


@method("getWebhookInfo")
async def get_webhook_info(tg: Telegram, params: Json, request: Request) -> Json:
    pending = len(tg.updates.pending)
    return {"url": tg.webhook, "has_custom_certificate": False, "pending_update_count": pending}


@method("sendMessage", sends=True)
async def send_message(tg: Telegram, params: Json, request: Request) -> Json:
    text, entities = text_of(params)
    return _post(tg, params, text, entities, _text_fields(text, entities))


@method("sendPhoto", "sendDocument", "sendVoice", sends=True)
async def send_media(tg: Telegram, params: Json, request: Request) -> Json:
    kind = request.match_info["method"].lower().removeprefix("send")
    file = params.get(params[kind].removeprefix("attach://"))
    if not isinstance(file, File):
        raise bad("wrong file identifier/HTTP URL specified")
    if not file.data:
        raise bad("file must be non-empty")
    if len(file.data) > (10 if kind == "photo" else 50) << 20:
        raise refuse(413, "Request Entity Too Large")
    file.voice = kind == "voice"
    return _post(tg, params, "", [], tg.media_json(kind, file), file=file)


@method("editMessageText", sends=True)
async def edit_text(tg: Telegram, params: Json, request: Request) -> Json:
    message = _target(tg, params, "edit")
    if message.author is not tg.bot or message.files:
        raise bad("message can't be edited")
    (text, entities), (markup, keyboard) = text_of(params, too_long="MESSAGE_TOO_LONG"), keyboard_of(params)
    raw = {key: value for key, value in message.raw.items() if key not in ("entities", "reply_markup")}
    raw |= _text_fields(text, entities) | ({"reply_markup": markup} if markup else {})
    if raw == message.raw:
        raise bad(NOT_MODIFIED)
    message.raw = raw | {"edit_date": int(time.time())}
    message.revise(text, keyboard)
    return message.raw


@method("deleteMessage")
async def delete_message(tg: Telegram, params: Json, request: Request) -> bool:
    message = _target(tg, params, "delete")
    if message.author is not tg.bot and not message.chat.peer:
        raise bad("message can't be deleted")
    message.remove()
    return True


@method("answerCallbackQuery")
async def answer_callback(tg: Telegram, params: Json, request: Request) -> bool:
    query_id, text = str(params.get("callback_query_id")), str(params.get("text", ""))
    click = tg.queries.get(query_id)
    if not click or click.age > max(QUERY_LIFETIME, tg.ack_deadline):
        raise bad("query is too old and response timeout expired or query ID is invalid")
    if len(text) > 200:
        raise bad("MESSAGE_TOO_LONG")
    if click.acked_in is None:
        click.notify(text)
        click.acknowledge()
    return True


@method("sendChatAction")
async def send_chat_action(tg: Telegram, params: Json, request: Request) -> bool:
    chat = _chat(tg, params)
    if params.get("action") != "typing":
        raise bad("wrong parameter action in request")
    chat.show_typing()
    return True


@method("setMyCommands")
async def set_commands(tg: Telegram, params: Json, request: Request) -> bool:
    commands = structured(params, "commands") or []
    size = sum(len(command["command"]) + len(command["description"]) for command in commands)
    if len(commands) > 100 or size > 5700:  # the size is undocumented, and was measured by others
        raise bad("BOT_COMMANDS_TOO_MUCH")
    for command in commands:
        if not re.fullmatch(r"/?[a-z0-9_]{1,32}", command["command"]):
            raise bad("BOT_COMMAND_INVALID")
        if not 1 <= len(command["description"]) <= 256:
            raise bad("BOT_COMMAND_DESCRIPTION_INVALID")
    tg.commands = {command["command"].lstrip("/"): command for command in commands}
    return True


@method("getFile")
async def get_file(tg: Telegram, params: Json, request: Request) -> Json:
    file_id = params.get("file_id", "")
    if not (file := tg.files.get(file_id)):
        raise bad("invalid file_id")
    if len(file.data) > 20 << 20:
        raise bad("file is too big")
    return {
        "file_id": file_id,
        "file_unique_id": f"AgAD{file_id[-8:]}",
        "file_size": len(file.data),
        "file_path": f"files/{file_id}{PurePosixPath(file.name).suffix}",
    }
