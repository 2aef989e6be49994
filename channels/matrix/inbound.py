"""From a room's events to the gateway's."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from nio import EncryptionError
from nio.crypto import decrypt_attachment
from pydantic import ValidationError

from channels.choices import Pick
from channels.events import Attachment, Command, Message, Notice, Place, Quoted, Submission, User
from channels.failures import Refused
from channels.matrix.api import Api
from channels.matrix.encryption import Encryption, MissingKey
from channels.matrix.rooms import Room, Rooms
from channels.matrix.text import FILE_TYPES, mentioned, readable
from channels.matrix.wire import (
    ENCRYPTED,
    MESSAGE,
    REACTION,
    RELATES_TO,
    FileKey,
    MessageContent,
    Relation,
    RoomEvent,
    room_events,
)

log = logging.getLogger(__name__)

UNLISTED_COMMANDS = ("pair",)
_COMMAND = re.compile(r"[/!]([\w-]+)(?:\s+(.*))?", re.DOTALL)  # clients keep / for their own commands
_MEDIA = re.compile(r"mxc://([\w\[][\w.:\[\]-]*)/([\w-]+)")
_TEXT_TYPES = ("m.text", "m.notice", "m.emote")


@dataclass(frozen=True, slots=True)
class Chosen:
    """A reaction or reply to a card. With a `Notice`, it was not clear enough to count."""

    id: str
    place: Place
    author: User
    pick: Pick | Notice


Incoming = Message | Command | Submission | Chosen


class Reader:
    """The reader of events. It keeps nothing: a card's choices and a prompt's question are in the bot's own message."""

    def __init__(self, api: Api, rooms: Rooms, encryption: Encryption) -> None:
        self._api, self._rooms, self._encryption = api, rooms, encryption

    async def read(self, room: str, event: RoomEvent, commands: Collection[str]) -> Incoming | None:
        """None for what is not the gateway's concern, or cannot be read. Raises `MissingKey`."""
        if event.type not in (MESSAGE, REACTION, ENCRYPTED) or event.sender == await self._me():
            return None
        try:
            event = await self._encryption.decrypt(room, event)
            if event.type == REACTION:
                return await self._reaction(room, event)
            if event.type == MESSAGE and event.content:
                return await self._written(await self._rooms.get(room), event, commands)
        except (ValueError, OverflowError) as error:  # a validation error's text would quote the message
            log.warning("Skipped the Matrix event %r, which cannot be read (%s)", event.event_id, type(error).__name__)
        return None

    async def history(
        self, room: Room, thread: str | None, since: datetime, commands: Collection[str]
    ) -> list[Message]:
        found = []
        async for event in self._api.related(room.id, thread, "m.thread") if thread else self._api.timeline(room.id):
            if event.origin_server_ts <= since.timestamp() * 1000:
                break
            if (message := await self._as_message(room, event, commands)) and message.place.thread == thread:
                found.append(message)
        return found[::-1]

    async def threads_since(self, room: Room, since: datetime) -> list[str]:
        """The most recently used first. A relation is never encrypted, so this needs no keys."""
        threads = []
        async for event in self._api.timeline(room.id):
            if event.origin_server_ts <= since.timestamp() * 1000:
                break
            with suppress(ValidationError):
                threads.append(Relation.model_validate(event.content.get(RELATES_TO, {})).thread)
        return list(dict.fromkeys(filter(None, threads)))

    async def thread_above(self, room: Room, thread: str, below: str, limit: int) -> list[Message]:
        found: list[Message] = []
        is_above = False
        async for event in self._thread(room, thread):
            if is_above and (message := await self._as_message(room, event, ())):
                found.append(message)
            if len(found) == limit:
                break
            is_above = is_above or event.event_id == below
        return found[::-1]

    async def own_message(self, room: str, id: str) -> MessageContent | None:
        """One of the bot's messages, as it was first sent."""
        event = await self._api.event(room, id)
        return await self._content(room, event) if event and event.sender == await self._me() else None

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        file = json.loads(attachment.handle)
        if not (found := _MEDIA.fullmatch(str(file.get("url")))):
            raise Refused("the file is not on a homeserver")
        data = await self._api.download(found[1], found[2], limit)
        if "key" not in file:
            return data
        try:
            key = FileKey.model_validate(file)
            return bytes(await asyncio.to_thread(decrypt_attachment, data, key.key, key.sha256, key.iv))
        except (ValueError, EncryptionError):
            raise Refused("the file cannot be decrypted") from None

    async def _me(self) -> str:
        return (await self._api.session()).user_id

    async def _thread(self, room: Room, thread: str) -> AsyncIterator[RoomEvent]:
        async for event in self._api.related(room.id, thread, "m.thread"):
            yield event
        if starter := await self._api.event(room.id, thread):
            yield starter

    async def _as_message(self, room: Room, event: RoomEvent, commands: Collection[str]) -> Message | None:
        try:
            read = await self.read(room.id, event, commands)
        except MissingKey:
            return None
        return read if isinstance(read, Message) else None

    async def _reaction(self, room_id: str, event: RoomEvent) -> Chosen | None:
        relation = Relation.model_validate(event.content.get(RELATES_TO, {}))
        card = await self.own_message(room_id, relation.event_id) if relation.event_id else None
        if not (card and (pick := card.menu.by_reaction(relation.key))):
            return None
        room = await self._rooms.get(room_id)
        place = await self._place(room, event, card.relation.thread)
        return Chosen(event.event_id, place, User(event.sender, room.name_of(event.sender)), pick)

    async def _written(self, room: Room, event: RoomEvent, commands: Collection[str]) -> Incoming | None:
        content, me = MessageContent.model_validate(event.content), await self._me()
        relation = content.relation
        if relation.rel_type == "m.replace" or content.msgtype not in (*_TEXT_TYPES, *FILE_TYPES):
            return None
        author = User(event.sender, room.name_of(event.sender), bot=content.is_from_bot)
        place, text = await self._place(room, event, relation.thread), readable(content, me)
        if content.msgtype == "m.text":
            if answer := await self._answer(room, event.event_id, place, author, relation, text):
                return answer
            command = _COMMAND.fullmatch(text)
            if command and (name := command[1].lower().replace("_", "-")) in (*commands, *UNLISTED_COMMANDS):
                return Command(event.event_id, place, author, name, command[2] or "")
        quoted = await self._quoted(room, relation.replies_to) if relation.replies_to else None
        users = mentioned(content, me)
        return Message(
            event.event_id,
            place,
            author,
            text,
            event.sent_at,
            mentions_me=me in users or bool(quoted and quoted.mine),
            mentions_others=bool(users - {me}),
            quoted=quoted,
            attachments=_attachments(content),
            link=f"https://matrix.to/#/{quote(room.id)}/{quote(event.event_id)}",
        )

    async def _answer(
        self, room: Room, id: str, place: Place, author: User, relation: Relation, text: str
    ) -> Submission | Chosen | None:
        """What a reply to a prompt or a card means. A message in a thread under one counts as a reply."""
        target = relation.replies_to or relation.thread
        if not (target and (asked := await self.own_message(room.id, target))):
            return None
        if asked.question and asked.question.user == author.id:
            return Submission(id, asked.question.place, author, asked.question.value, text)
        pick = asked.menu.by_reply(text)
        return Chosen(id, place, author, pick) if pick else None

    async def _place(self, room: Room, event: RoomEvent, thread: str | None) -> Place:
        peer = await self._rooms.peer_in(room)
        return Place(room.id, thread, peer if peer == event.sender else None)

    async def _quoted(self, room: Room, id: str) -> Quoted | None:
        """As it reads now, since a streamed answer begins as its first few words."""
        if not ((event := await self._api.event(room.id, id)) and (content := await self._content(room.id, event))):
            return None
        for edit in room_events([event.last_edit] if event.last_edit else []):
            if edit.sender == event.sender:
                content = await self._content(room.id, edit, "m.new_content") or content
        me, author = await self._me(), User(event.sender, room.name_of(event.sender), bot=content.is_from_bot)
        return Quoted(author, readable(content, me), event.sender == me, _attachments(content), id)

    async def _content(self, room: str, event: RoomEvent, field: str | None = None) -> MessageContent | None:
        try:
            content = (await self._encryption.decrypt(room, event)).content
            return MessageContent.model_validate(content.get(field) if field else content)
        except (MissingKey, ValueError):
            return None


def _attachments(content: MessageContent) -> tuple[Attachment, ...]:
    if content.msgtype not in FILE_TYPES:
        return ()
    handle = json.dumps(content.file or {"url": content.url})
    name = content.filename or content.body
    return (Attachment(handle, name, content.mime or "", content.size, voice=content.voice is not None),)
