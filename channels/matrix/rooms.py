"""What the bot knows of its rooms: who is in them, which are encrypted, and which are direct chats."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from channels.events import Place
from channels.matrix.api import Api, Rejected
from channels.matrix.wire import MEMBER, Json, RoomEvent

MEGOLM = "m.megolm.v1.aes-sha2"


@dataclass(frozen=True)
class Room:
    """A room's current state. `members` has the membership event's content of everyone who is in it or invited."""

    id: str
    members: Mapping[str, Json]
    settings: Mapping[str, Json]

    @classmethod
    def of(cls, id: str, state: list[RoomEvent]) -> "Room":
        members = {
            event.state_key: event.content
            for event in state
            if event.type == MEMBER and event.state_key and event.content.get("membership") in ("join", "invite")
        }
        return cls(id, members, {event.type: event.content for event in state if event.state_key == ""})

    @property
    def name(self) -> str | None:
        alias = self.settings.get("m.room.canonical_alias", {}).get("alias")
        return str(alias or self.settings.get("m.room.name", {}).get("name") or "") or None

    @property
    def is_encrypted(self) -> bool:
        return "m.room.encryption" in self.settings

    @property
    def is_public(self) -> bool:
        """Whether anyone may join, and then read what was said before."""
        is_open = self.settings.get("m.room.join_rules", {}).get("join_rule") == "public"
        return is_open and self._history_visibility in ("shared", "world_readable")

    @property
    def readers(self) -> list[str]:
        """Those who may read what is sent now."""
        invited_too = self._history_visibility != "joined"
        return [user for user, member in self.members.items() if invited_too or member["membership"] == "join"]

    @property
    def _history_visibility(self) -> object:
        return self.settings.get("m.room.history_visibility", {}).get("history_visibility", "shared")

    def name_of(self, user: str) -> str:
        return str(self.members.get(user, {}).get("displayname") or user[1:].partition(":")[0])


class Rooms:
    """The account's rooms. Their state is cached only while a sync is `following` its changes."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._following = False
        self._known: dict[str, Room] = {}
        self._changes = 0
        self._direct: dict[str, list[str]] | None = None
        self._opening = asyncio.Lock()

    def follow(self, following: bool) -> None:
        self._following, self._direct = following, None
        self.changed(list(self._known))

    def changed(self, ids: Iterable[str]) -> None:
        for id in ids:
            self._changes += 1
            self._known.pop(id, None)

    async def get(self, id: str) -> Room:
        if not (room := self._known.get(id)):
            before = self._changes
            room = Room.of(id, await self._api.state(id))
            if self._following and before == self._changes:
                self._known[id] = room
        return room

    async def resolve(self, name: str) -> str:
        """The id of a room that may be named by an alias."""
        if name.startswith("#"):
            return str((await self._api.call("GET", "v3", "directory", "room", name))["room_id"])
        return name

    async def at(self, place: Place) -> Room:
        """It opens a direct chat if it has to."""
        if place.peer and not place.channel:
            async with self._opening:
                return await self.direct_chat(place.peer) or await self._open_direct_chat(place.peer)
        return await self.get(await self.resolve(place.channel))

    async def peer_in(self, room: Room) -> str | None:
        """The other person, if this is a direct chat. It stops being one when a third is invited."""
        others = room.members.keys() - {(await self._api.session()).user_id}
        if len(others) != 1:
            return None
        peer = others.pop()
        return peer if room.id in (await self._direct_chats()).get(peer, ()) else None

    async def direct_chat(self, peer: str) -> Room | None:
        """The newest that both are still in."""
        me = (await self._api.session()).user_id
        for id in reversed((await self._direct_chats()).get(peer, [])):
            try:
                room = await self.get(id)
            except Rejected:
                continue
            if room.members.keys() == {me, peer}:
                return room
        return None

    async def note_direct_chat(self, peer: str, id: str) -> None:
        async with self._opening:
            await self._add_direct_chat(peer, id)

    async def _open_direct_chat(self, peer: str) -> Room:
        """It is encrypted if the person has a device that could read it."""
        await self._api.call("GET", "v3", "profile", peer)  # a homeserver lets one invite a user who does not exist
        keys = await self._api.call("POST", "v3", "keys", "query", body={"device_keys": {peer: []}})
        encryption = {"type": "m.room.encryption", "state_key": "", "content": {"algorithm": MEGOLM}}
        state = [encryption] if keys.get("device_keys", {}).get(peer) else []
        body = {"preset": "trusted_private_chat", "is_direct": True, "invite": [peer], "initial_state": state}
        id = (await self._api.call("POST", "v3", "createRoom", body=body))["room_id"]
        await self._add_direct_chat(peer, id)
        return await self.get(id)

    async def _add_direct_chat(self, peer: str, id: str) -> None:
        known = await self._direct_chats()
        if id not in known.get(peer, ()):
            chats = known | {peer: [*known.get(peer, ()), id]}
            await self._api.call("PUT", *await self._direct_path(), body=chats)
            self._direct = chats

    async def _direct_chats(self) -> dict[str, list[str]]:
        """By person. Matrix keeps this list in the account's data."""
        if self._direct is not None and self._following:
            return self._direct
        try:
            chats = await self._api.call("GET", *await self._direct_path())
        except Rejected as refusal:
            if refusal.code != "M_NOT_FOUND":
                raise
            chats = {}
        if self._direct is None:  # otherwise a chat was added meanwhile
            self._direct = chats
        return chats

    async def _direct_path(self) -> tuple[str, ...]:
        return "v3", "user", (await self._api.session()).user_id, "account_data", "m.direct"
