"""Discord's JSON objects."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..chat import Chat
from ..records import Json, User

if TYPE_CHECKING:
    from .service import Discord

ADMINISTRATOR = 1 << 3
# React, view, send, embed, attach, read history, mention everyone, use commands, create and write in threads.
EVERYDAY = sum(1 << bit for bit in (6, 10, 11, 14, 15, 16, 17, 31, 35, 36, 38))
EVERYTHING = (1 << 51) - 1
LONG_AGO = "2024-01-01T00:00:00+00:00"
OWNER = User("1100000000000000000", "owner")


def now() -> str:
    return datetime.now(UTC).isoformat()


def user(who: User) -> Json:
    names = {"username": who.name, "global_name": None if who.bot else who.name, "discriminator": "0"}
    return {"id": who.id, **names, "avatar": None, **({"bot": True} if who.bot else {})}


def membership(discord: Discord, who: User) -> Json:
    roles = [discord.role(name) for name in who.roles]
    return {"roles": roles, "joined_at": LONG_AGO, "nick": None, "deaf": False, "mute": False, "flags": 0}


def member(discord: Discord, who: User) -> Json:
    return membership(discord, who) | {"user": user(who)}


def members(discord: Discord) -> list[Json]:
    return [member(discord, who) for who in (discord.bot, *discord.users.values())]


def role(id: str, name: str) -> Json:
    permissions = {"@everyone": EVERYDAY, "admin": ADMINISTRATOR}.get(name, 0)
    return {
        "id": id,
        "name": name,
        "permissions": str(permissions),
        "position": int(name != "@everyone"),
        "color": 0,
        "colors": {"primary_color": 0, "secondary_color": None, "tertiary_color": None},
        "hoist": False,
        "managed": False,
        "mentionable": True,
        "flags": 0,
    }


def roles(discord: Discord) -> list[Json]:
    return [role(id, name) for name, id in {"@everyone": discord.guild_id, **discord.roles}.items()]


def channel(discord: Discord, chat: Chat, thread: str | None = None) -> Json:
    if thread:
        return discord.threads[thread]
    if chat.peer:
        return {"id": chat.id, "type": 1, "recipients": [user(chat.peer)], "last_message_id": None}
    place = {"guild_id": discord.guild_id, "position": 0, "parent_id": None, "permission_overwrites": []}
    return {"id": chat.id, "type": 0, "name": chat.name, "nsfw": False, "topic": None, **place}


def thread(discord: Discord, id: str, chat: Chat, owner: User, name: str, kind: int = 11) -> Json:
    metadata = {"archived": False, "locked": False, "auto_archive_duration": 1440, "archive_timestamp": now()}
    return {
        "id": id,
        "type": kind,
        "name": name,
        "guild_id": discord.guild_id,
        "parent_id": chat.id,
        "owner_id": owner.id,
        "message_count": 0,
        "member_count": 1,
        "thread_metadata": metadata,
    }


def guild(discord: Discord) -> Json:
    everyone = members(discord)
    return {
        "id": discord.guild_id,
        "name": "Acme",
        "icon": None,
        "owner_id": OWNER.id,
        "unavailable": False,
        "large": False,
        "joined_at": LONG_AGO,
        "preferred_locale": "en-US",
        "member_count": len(everyone),
        "members": everyone,
        "roles": roles(discord),
        "channels": [channel(discord, chat) for chat in discord.rooms.values()],
        "threads": list(discord.threads.values()),
        **{key: [] for key in ("emojis", "stickers", "features", "presences", "voice_states")},
    }


def application(discord: Discord) -> Json:
    return {
        "id": discord.bot.id,
        "name": discord.bot.name,
        "description": "",
        "icon": None,
        "bot_public": False,
        "bot_require_code_grant": False,
        "owner": user(OWNER),
        "verify_key": "0" * 64,
        "flags": 1 << 15 | 1 << 19,
    }
