"""The REST routes. A handler returns a JSON body, or None for 204."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ..chat import Chat, Message
from ..records import Json, User
from . import objects, posting
from .content import EPHEMERAL, check_command
from .errors import check_length, invalid, refuse

if TYPE_CHECKING:
    from .service import Discord

Path = Mapping[str, str]
Route = Callable[["Discord", Path, Json], Any]
ROUTES: list[tuple[str, str, Route, bool]] = []


def route(spec: str, *, sends: bool = False) -> Callable[[Route], Route]:
    def register(handler: Route) -> Route:
        verb, path = spec.split()
        ROUTES.append((verb, path, handler, sends))
        return handler

    return register


def _place(discord: Discord, path: Path) -> tuple[Chat, str | None]:
    channel = path["channel"]
    if channel in discord.threads:
        return discord.chats[discord.threads[channel]["parent_id"]], channel
    if channel in discord.chats:
        return discord.chats[channel], None
    raise refuse(404, 10003, "Unknown Channel")


def _message(discord: Discord, path: Path) -> Message:
    chat, thread = _place(discord, path)
    message = chat.find(path["message"])
    if not message or message.thread != thread or message.only_for:
        raise refuse(404, 10008, "Unknown Message")
    return message


def _user(discord: Discord, id: object, code: int = 10013, name: str = "User") -> User:
    if user := discord.find_user(id):
        return user
    raise refuse(404, code, f"Unknown {name}")


def _check_guild(discord: Discord, path: Path) -> None:
    if path["guild"] != discord.guild_id:
        raise refuse(404, 10004, "Unknown Guild")


def _rest(raw: Json) -> Json:
    """REST answers lack the fields that only gateway events carry."""
    return {key: value for key, value in raw.items() if key not in ("guild_id", "member")}


@route("GET /gateway/bot")
def get_gateway(discord: Discord, path: Path, body: Json) -> Json:
    limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
    return {"url": discord.gateway_url, "shards": 1, "session_start_limit": limit}


@route("GET /users/@me")
def get_me(discord: Discord, path: Path, body: Json) -> Json:
    return objects.user(discord.bot)


@route("GET /users/@me/guilds")
def list_guilds(discord: Discord, path: Path, body: Json) -> list[Json]:
    return [{"id": discord.guild_id, "name": "Acme"}]


@route("POST /users/@me/channels")
def open_dm(discord: Discord, path: Path, body: Json) -> Json:
    return objects.channel(discord, discord.dm(_user(discord, body["recipient_id"])))


@route("GET /guilds/{guild}")
def get_guild(discord: Discord, path: Path, body: Json) -> Json:
    _check_guild(discord, path)
    return {key: value for key, value in objects.guild(discord).items() if key not in ("channels", "threads")}


@route("GET /guilds/{guild}/members/{user}")
def get_member(discord: Discord, path: Path, body: Json) -> Json:
    _check_guild(discord, path)
    return objects.member(discord, _user(discord, path["user"], 10007, "Member"))


@route("GET /applications/@me")
def get_application(discord: Discord, path: Path, body: Json) -> Json:
    return {"id": discord.bot.id, "name": discord.bot.name, **discord.application}


@route("GET /applications/{app}/commands")
def list_commands(discord: Discord, path: Path, body: Json) -> list[Json]:
    return list(discord.commands.values())


@route("PUT /applications/{app}/commands")
def replace_commands(discord: Discord, path: Path, body: Json) -> list[Json]:
    check_length(body["_body"], "commands", 100)
    for index, command in enumerate(body["_body"]):
        check_command(command, str(index))
    discord.commands = {each["name"]: {"type": 1, **each, "id": discord.snowflake()} for each in body["_body"]}
    discord.link_changed.fire()
    return list_commands(discord, path, body)


@route("GET /channels/{channel}")
def get_channel(discord: Discord, path: Path, body: Json) -> Json:
    return objects.channel(discord, *_place(discord, path))


def _archived(discord: Discord, path: Path, body: Json, kind: int, position: Callable[[Json], str]) -> Json:
    room, limit = _place(discord, path)[0], int(body.get("limit", 50))
    threads = [
        each
        for each in discord.threads.values()
        if (each["parent_id"], each["type"], each["thread_metadata"]["archived"]) == (room.id, kind, True)
        and ("before" not in body or position(each) < body["before"])
    ]
    return {"threads": sorted(threads, key=position, reverse=True)[:limit], "has_more": len(threads) > limit}


@route("GET /channels/{channel}/threads/archived/public")
def list_public_threads(discord: Discord, path: Path, body: Json) -> Json:
    return _archived(discord, path, body, 11, lambda thread: thread["thread_metadata"]["archive_timestamp"])


@route("GET /channels/{channel}/users/@me/threads/archived/private")
def list_private_threads(discord: Discord, path: Path, body: Json) -> Json:
    if _place(discord, path)[0] in discord.forums:
        raise refuse(400, 50024, "Cannot execute action on this channel type")
    return _archived(discord, path, body, 12, lambda thread: thread["id"])


@route("GET /channels/{channel}/messages")
def list_messages(discord: Discord, path: Path, body: Json) -> list[Json]:
    (chat, thread), limit = _place(discord, path), int(body.get("limit", 50))
    if not 1 <= limit <= 100:
        raise invalid("limit", "NUMBER_TYPE_MAX", "int value should be between 1 and 100.")
    after, before = int(body.get("after", 0)), int(body.get("before", 1 << 64))
    matching = (
        m
        for m in (chat.messages if "after" in body else reversed(chat.messages))
        if m.thread == thread and not m.deleted and not m.only_for and after < int(m.id) < before
    )
    return [_rest(m.raw) for m in sorted(itertools.islice(matching, limit), key=lambda m: -int(m.id))]


@route("POST /channels/{channel}/messages/{message}/threads")
def start_thread(discord: Discord, path: Path, body: Json) -> Json:
    root = _message(discord, path)
    if root.chat.peer or root.thread:
        raise refuse(400, 50024, "Cannot execute action on this channel type")
    if root.id in discord.threads:
        raise refuse(400, 160004, "A thread has already been created for this message")
    check_length(body["name"], "name", 100)
    thread = discord.threads[root.id] = objects.thread(discord, root.id, root.chat, discord.bot, body["name"])
    return thread


@route("POST /channels/{channel}/messages", sends=True)
def create_message(discord: Discord, path: Path, body: Json) -> Json:
    (chat, thread), nonce = _place(discord, path), str(body.get("nonce") or "")
    check_length(nonce, "nonce", 25)
    if body.get("enforce_nonce") and nonce in discord.nonces:
        return _rest(discord.nonces[nonce].raw)
    message = Message(chat, discord.snowflake(), discord.bot, thread=thread)
    if reference := body.get("message_reference"):
        parent = chat.find(reference.get("message_id"))
        if parent and parent.thread == thread:
            message.reply_to = parent
        elif reference.get("fail_if_not_exists", True):
            raise invalid("message_reference", "MESSAGE_REFERENCE_UNKNOWN_MESSAGE", "Unknown message")
    message.raw = posting.blank(discord, message) | ({"nonce": body["nonce"]} if nonce else {})
    public = body | {"flags": (body.get("flags") or 0) & ~EPHEMERAL}
    raw = posting.publish(discord, message, public)
    if nonce:
        discord.nonces[nonce] = message
    return _rest(raw)


@route("PATCH /channels/{channel}/messages/{message}", sends=True)
def edit_message(discord: Discord, path: Path, body: Json) -> Json:
    message = _message(discord, path)
    if message.author is not discord.bot:
        raise refuse(403, 50005, "Cannot edit a message authored by another user")
    return _rest(posting.update(discord, message, body))


@route("DELETE /channels/{channel}/messages/{message}")
def delete_message(discord: Discord, path: Path, body: Json) -> None:
    message = _message(discord, path)
    if message.author is not discord.bot:
        raise refuse(403, 50013, "Missing Permissions")
    posting.delete(discord, message)


@route("POST /channels/{channel}/typing")
def typing(discord: Discord, path: Path, body: Json) -> None:
    _place(discord, path)[0].show_typing()


@route("POST /interactions/{id}/{token}/callback")
def interaction_callback(discord: Discord, path: Path, body: Json) -> None:
    discord.interactivity.callback(path["token"], body)


@route("POST /webhooks/{app}/{token}", sends=True)
def follow_up(discord: Discord, path: Path, body: Json) -> Json:
    return _rest(discord.interactivity.follow_up(path["token"], body))
