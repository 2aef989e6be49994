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


def route(*specs: str, sends: bool = False) -> Callable[[Route], Route]:
    def register(handler: Route) -> Route:
        for spec in specs:
            verb, path = spec.split()
            ROUTES.append((verb, path, handler, sends))
        return handler

    return register


def _place(discord: Discord, path: Path) -> tuple[Chat, str | None]:
    id = path["channel"]
    if id in discord.threads:
        return discord.chats[discord.threads[id]["parent_id"]], id
    if id in discord.chats:
        return discord.chats[id], None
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
    if path.get("guild", discord.guild_id) != discord.guild_id:
        raise refuse(404, 10004, "Unknown Guild")


def _rest(raw: Json) -> Json:
    """REST answers lack the fields that only gateway events carry."""
    return {key: value for key, value in raw.items() if key not in ("guild_id", "member")}


@route("GET /gateway", "GET /gateway/bot")
def get_gateway(discord: Discord, path: Path, body: Json) -> Json:
    limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
    return {"url": discord.gateway_url, "shards": 1, "session_start_limit": limit}


@route("GET /users/{user}")
def get_user(discord: Discord, path: Path, body: Json) -> Json:
    return objects.user(discord.bot if path["user"] == "@me" else _user(discord, path["user"]))


@route("POST /users/@me/channels")
def open_dm(discord: Discord, path: Path, body: Json) -> Json:
    return objects.channel(discord, discord.dm(_user(discord, body["recipient_id"])))


@route("GET /oauth2/applications/@me", "GET /applications/@me")
def get_application(discord: Discord, path: Path, body: Json) -> Json:
    return objects.application(discord)


@route("GET /guilds/{guild}")
def get_guild(discord: Discord, path: Path, body: Json) -> Json:
    _check_guild(discord, path)
    return {k: v for k, v in objects.guild(discord).items() if k not in ("members", "channels", "threads")}


@route("GET /guilds/{guild}/members/{user}")
def get_member(discord: Discord, path: Path, body: Json) -> Json:
    _check_guild(discord, path)
    return objects.member(discord, _user(discord, path["user"], 10007, "Member"))


@route("GET /applications/{app}/commands", "GET /applications/{app}/guilds/{guild}/commands")
def list_commands(discord: Discord, path: Path, body: Json) -> list[Json]:
    _check_guild(discord, path)
    return list(discord.scoped_commands[path.get("guild")].values())


@route("POST /applications/{app}/commands", "POST /applications/{app}/guilds/{guild}/commands")
def add_command(discord: Discord, path: Path, body: Json) -> Json:
    _check_guild(discord, path)
    if body.get("type", 1) == 1:
        check_command(body, "command")
    command = {"type": 1, "description": "", **body, "id": discord.snowflake(), "application_id": path["app"]}
    command |= {"guild_id": path["guild"]} if "guild" in path else {}
    discord.scoped_commands[path.get("guild")][body["name"]] = command
    discord.commands_changed()
    return command


@route("PUT /applications/{app}/commands", "PUT /applications/{app}/guilds/{guild}/commands")
def replace_commands(discord: Discord, path: Path, body: Json) -> list[Json]:
    commands = body.get("_body", [])
    check_length(commands, "commands", 100)
    for index, command in enumerate(commands):
        if command.get("type", 1) == 1:
            check_command(command, str(index))
    _check_guild(discord, path)
    discord.scoped_commands[path.get("guild")].clear()
    discord.commands_changed()
    return [add_command(discord, path, command) for command in commands]


@route("GET /channels/{channel}")
def get_channel(discord: Discord, path: Path, body: Json) -> Json:
    return objects.channel(discord, *_place(discord, path))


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
    raw = posting.publish(discord, message, public, posting.MENTION_ALL)
    if nonce:
        discord.nonces[nonce] = message
    return _rest(raw)


@route("GET /channels/{channel}/messages/{message}")
def get_message(discord: Discord, path: Path, body: Json) -> Json:
    return _rest(_message(discord, path).raw)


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


@route("PUT /channels/{channel}/messages/{message}/reactions/{emoji}/@me")
def add_reaction(discord: Discord, path: Path, body: Json) -> None:
    message = _message(discord, path)
    if path["emoji"].isascii():
        raise refuse(400, 10014, "Unknown Emoji")
    message.reactions.add(path["emoji"])
    message.chat.changed.fire()


@route("DELETE /channels/{channel}/messages/{message}/reactions/{emoji}/{user}")
def remove_reaction(discord: Discord, path: Path, body: Json) -> None:
    message = _message(discord, path)
    message.reactions.discard(path["emoji"])
    message.chat.changed.fire()


@route("POST /channels/{channel}/messages/{message}/threads", "POST /channels/{channel}/threads")
def create_thread(discord: Discord, path: Path, body: Json) -> Json:
    chat, thread = _place(discord, path)
    if chat.peer or thread:
        raise refuse(400, 50024, "Cannot execute action on this channel type")
    check_length(body.get("name"), "name", 100, 1)
    id = _message(discord, path).id if "message" in path else discord.snowflake()
    if id in discord.threads:
        raise refuse(400, 160004, "A thread has already been created for this message")
    return discord.add_thread(id, chat, discord.bot, body["name"], 11 if "message" in path else body.get("type", 12))


@route("POST /interactions/{id}/{token}/callback")
def interaction_callback(discord: Discord, path: Path, body: Json) -> Json | None:
    result = discord.interactivity.callback(path["token"], body)
    return result if str(body.get("with_response")).lower() in ("1", "true") else None


@route("POST /webhooks/{app}/{token}", sends=True)
def follow_up(discord: Discord, path: Path, body: Json) -> Json:
    return _rest(discord.interactivity.follow_up(path["token"], body))


@route("PATCH /webhooks/{app}/{token}/messages/{message}", sends=True)
def edit_response(discord: Discord, path: Path, body: Json) -> Json:
    interaction, message = discord.interactivity.response(path["token"], path["message"])
    return _rest(discord.interactivity.write(interaction, message, body))


@route("DELETE /webhooks/{app}/{token}/messages/{message}")
def delete_response(discord: Discord, path: Path, body: Json) -> None:
    posting.delete(discord, discord.interactivity.response(path["token"], path["message"])[1])
