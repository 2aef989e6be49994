"""Discord's JSON objects."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..chat import Chat
from ..records import Json, User

if TYPE_CHECKING:
    from .service import Discord

LONG_AGO = "2024-01-01T00:00:00+00:00"
EVERYDAY_PERMISSIONS = 1 << 10 | 1 << 11 | 1 << 15 | 1 << 16 | 1 << 38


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


def roles(discord: Discord) -> list[Json]:
    everyone = {"id": discord.guild_id, "name": "@everyone", "permissions": str(EVERYDAY_PERMISSIONS)}
    return [everyone, *({"id": role, "name": name, "permissions": "0"} for name, role in discord.roles.items())]


def channel(discord: Discord, chat: Chat, thread: str | None = None) -> Json:
    if thread:
        return discord.threads[thread]
    if chat.peer:
        return {"id": chat.id, "type": 1, "recipients": [user(chat.peer)], "last_message_id": None}
    overwrites = discord.overwrites.get(chat.id, [])
    place = {"guild_id": discord.guild_id, "position": 0, "parent_id": None, "permission_overwrites": overwrites}
    return {
        "id": chat.id,
        "type": 15 if chat in discord.forums else 0,
        "name": chat.name,
        "nsfw": False,
        "topic": None,
        **place,
    }


def thread(discord: Discord, id: str, chat: Chat, owner: User, name: str) -> Json:
    metadata = {"archived": False, "locked": False, "auto_archive_duration": 1440, "archive_timestamp": now()}
    return {
        "id": id,
        "type": 11,
        "name": name,
        "guild_id": discord.guild_id,
        "parent_id": chat.id,
        "owner_id": owner.id,
        "message_count": 0,
        "member_count": 1,
        "thread_metadata": metadata,
    }


def guild(discord: Discord) -> Json:
    return {
        "id": discord.guild_id,
        "name": "Acme",
        "roles": roles(discord),
        "channels": [channel(discord, chat) for chat in discord.rooms.values()],
        "threads": [each for each in discord.threads.values() if not each["thread_metadata"]["archived"]],
    }
