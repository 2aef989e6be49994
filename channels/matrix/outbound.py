"""Sends, edits and deletes messages, and keeps the bot's reactions under a card in step with its choices."""

import asyncio
import contextlib
import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta

from nio.crypto import encrypt_attachment

from channels.choices import REPLACED, Menu
from channels.content import File
from channels.events import Place
from channels.failures import ChannelError, Refused
from channels.markdown.parse import parse
from channels.matrix.api import Api, Rejected
from channels.matrix.encryption import Encryption
from channels.matrix.inbound import Reader
from channels.matrix.render import Part, render_document
from channels.matrix.rooms import Room, Rooms
from channels.matrix.wire import ENCRYPTED, KEY, MENU, MESSAGE, REACTION, RELATES_TO, Json

CLOCK_SKEW = timedelta(minutes=5)
LONGEST_FALLBACK = 500  # of an edit, for clients that show it as a message of its own
_FILE_TYPES = {"image": "m.image", "audio": "m.audio", "video": "m.video"}


class Sender:
    def __init__(self, api: Api, rooms: Rooms, encryption: Encryption, reader: Reader) -> None:
        self._api, self._rooms, self._encryption, self._reader = api, rooms, encryption, reader

    async def send(
        self, place: Place, part: Part, key: str, tried_since: datetime | None = None, extra: Json | None = None
    ) -> str:
        room = await self._rooms.at(place)
        if not (message := tried_since and await self._sent_before(room, key, tried_since)):
            content = await self._file(room, part.file) if part.file else _text(part)
            message = await self._post(room, content | _relation(place, part.reply_to) | (extra or {}), key)
        if part.menu.choices:
            await self._show_reactions(room, message, part.menu.signs)
        return message

    async def edit(self, place: Place, message: str, part: Part) -> None:
        room = await self._rooms.at(place)
        if part.unfinished:
            await self._replace(room, message, part)
            return
        if not (original := await self._reader.own_message(room.id, message)):
            raise Refused("the message is gone")  # an edit of it would be accepted, and shown to nobody
        is_allowed = original.menu.allows(part.menu)
        shown = part if is_allowed else render_document(parse(REPLACED))[0]
        await self._replace(room, message, shown)
        if original.menu.choices:
            await self._show_reactions(room, message, shown.menu.signs)
        if not is_allowed:
            raise Refused("the card's choices have changed")

    async def delete(self, place: Place, message: str) -> None:
        room = await self._rooms.at(place)
        if (event := await self._api.event(room.id, message)) and event.content:
            await self._redact(room, message)

    async def _sent_before(self, room: Room, key: str, since: datetime) -> str | None:
        """A homeserver forgets a transaction id after a day, and with the device that used it."""
        async for event in self._api.timeline(room.id, sender=(await self._api.session()).user_id):
            if event.content.get(KEY) == key:
                return event.event_id
            if event.sent_at < since - CLOCK_SKEW:
                break
        return None

    async def _replace(self, room: Room, message: str, part: Part) -> None:
        fallback = {"msgtype": "m.text", "body": f"* {part.text[:LONGEST_FALLBACK]}", "m.mentions": {}}
        edit = {"m.new_content": _text(part), RELATES_TO: {"rel_type": "m.replace", "event_id": message}}
        await self._post(room, fallback | edit, uuid.uuid4().hex)

    async def _post(self, room: Room, content: Json, key: str) -> str:
        type = MESSAGE
        if room.is_encrypted:
            type, content = ENCRYPTED, await self._encryption.encrypt(room, type, content)
        sent = await self._api.call("PUT", "v3", "rooms", room.id, "send", type, key, body=content | {KEY: key})
        return str(sent["event_id"])

    async def _file(self, room: Room, file: File) -> Json:
        content: Json = {
            "msgtype": _FILE_TYPES.get(file.mime.partition("/")[0], "m.file"),
            "body": file.name,
            "filename": file.name,
            "info": {"mimetype": file.mime, "size": len(file.data)},
            "m.mentions": {},
        }
        if file.voice:
            content |= {"org.matrix.msc3245.voice": {}, "org.matrix.msc1767.audio": {}}
        if not room.is_encrypted:
            return content | {"url": await self._api.upload(file.data, file.mime)}
        data, key = await asyncio.to_thread(encrypt_attachment, file.data)
        return content | {"file": key | {"url": await self._api.upload(data, "application/octet-stream")}}

    async def _show_reactions(self, room: Room, message: str, signs: Sequence[str]) -> None:
        me = (await self._api.session()).user_id
        shown = {
            event.content[RELATES_TO]["key"]: event.event_id
            async for event in self._api.related(room.id, message, "m.annotation")
            if event.sender == me and event.content
        }
        # A repeat is refused, and so are reactions in some rooms. The card can be answered without them.
        for sign in (sign for sign in signs if sign not in shown):
            body = {RELATES_TO: {"rel_type": "m.annotation", "event_id": message, "key": sign}}
            with contextlib.suppress(Rejected):
                await self._api.call("PUT", "v3", "rooms", room.id, "send", REACTION, uuid.uuid4().hex, body=body)
        with contextlib.suppress(ChannelError):  # tidying up is not worth a wait for the rate limit
            for sign in shown.keys() - signs:
                await self._redact(room, shown[sign])

    async def _redact(self, room: Room, event: str) -> None:
        await self._api.call("PUT", "v3", "rooms", room.id, "redact", event, uuid.uuid4().hex, body={})


def _text(part: Part) -> Json:
    """With `m.mentions` present, no other name in the text notifies anyone, nor does @room."""
    content = {"msgtype": "m.text", "body": part.text, "format": "org.matrix.custom.html", "formatted_body": part.html}
    menu = {MENU: part.menu.model_dump()} if part.menu != Menu() else {}
    return {**content, **menu, "m.mentions": {"user_ids": list(part.mentions)}}


def _relation(place: Place, reply_to: str | None) -> Json:
    if place.thread:
        reply = {"is_falling_back": True, "m.in_reply_to": {"event_id": reply_to or place.thread}}
        return {RELATES_TO: {"rel_type": "m.thread", "event_id": place.thread, **reply}}
    if reply_to and reply_to.startswith("$") and not place.peer:
        return {RELATES_TO: {"m.in_reply_to": {"event_id": reply_to}}}
    return {}
