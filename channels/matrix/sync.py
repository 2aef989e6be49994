"""The long poll. Keys are stored first, then events, then the cursor, so a crash repeats events and loses none."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from typing import NoReturn

from pydantic import BaseModel

from channels.choices import choose
from channels.contract import Host
from channels.events import Notice, Place, Response, User
from channels.matrix.api import Api, Rejected
from channels.matrix.encryption import Encryption, MissingKey
from channels.matrix.inbound import Chosen, Reader
from channels.matrix.invitations import Invitations
from channels.matrix.responses import Responder
from channels.matrix.rooms import Rooms
from channels.matrix.wire import MEMBER, REACTION, Json, RoomEvent, room_events
from channels.notes import CURSOR, Notes
from channels.timeouts import Timeouts

log = logging.getLogger(__name__)

POLL_SECONDS = 25
TIMELINE = 50
MOST_LOCKED = 200
BEFORE_JOINING = 24 * 3600 * 1000  # milliseconds: how much of what followed an invitation is still answered
UNREADABLE = Notice(
    "I could not decrypt a message of yours, since its key never reached me. "
    "Please send it again. In Element, type `/discardsession` first."
)


class Locked(BaseModel):
    """An encrypted event that waits for its key."""

    room: str
    event: str
    since: float


class Cursor(BaseModel):
    """How far `account` has read."""

    account: str
    token: str | None = None
    locked: list[Locked] = []


@dataclass
class Sync:
    """One run of listening."""

    api: Api
    rooms: Rooms
    encryption: Encryption
    reader: Reader
    responder: Responder
    notes: Notes
    host: Host
    timeouts: Timeouts

    async def run(self) -> None:
        self._me = (await self.api.session()).user_id
        stored = Cursor.model_validate_json(note) if (note := await self.notes.recall(CURSOR)) else None
        self._cursor = stored if stored and stored.account == self._me else Cursor(account=self._me)
        self._invitations = Invitations(self.api, self.rooms, self.notes, self.host)
        await self.encryption.start(has_lost_its_place=not self._cursor.token)
        await self._invitations.load()
        self.rooms.follow(True)
        tasks = [asyncio.create_task(self._keep_polling()), asyncio.create_task(self._invitations.run())]
        try:
            # `gather` would turn a cancellation into the failure of a task that ends at the same moment.
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.rooms.follow(False)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        ended.pop().result()

    async def _keep_polling(self) -> NoReturn:
        # The first poll does not wait, so that the account counts as connected only once events really flow.
        resumes = bool(self._cursor.token)
        await self._poll(0)
        self.host.connected(caught_up=resumes)
        while True:
            await self._poll(POLL_SECONDS)

    async def _poll(self, seconds: int) -> None:
        before = self._cursor.model_copy(deep=True)
        sync = await self._fetch(before.token, seconds)
        rooms = sync.get("rooms", {})
        joined: dict[str, Json] = rooms.get("join", {})
        self.rooms.changed([*rooms.get("leave", ()), *(id for id, news in joined.items() if _changes_state(news))])
        await self._unlock(await self.encryption.receive(sync) or not seconds)
        await self._invitations.add(rooms.get("invite", {}))
        if before.token:  # the first sync of all shows what was said before, which is not ours to answer
            await _all(self._take_room(id, news, before.token, sync["next_batch"]) for id, news in joined.items())
        self._cursor.token = sync["next_batch"]
        if self._cursor != before:
            await self.notes.remember({CURSOR: self._cursor.model_dump_json()})

    async def _fetch(self, since: str | None, seconds: int) -> Json:
        # Synapse answers a repeated request from a cache. A first sync from there would start in the past.
        nothing = {"not_types": ["*"] if since else ["*", uuid.uuid4().hex]}
        timeline, state = {"limit": TIMELINE if since else 1}, {} if since else nothing
        room = {"timeline": timeline, "state": state, "ephemeral": nothing, "account_data": nothing}
        only = json.dumps({"presence": nothing, "account_data": nothing, "room": room})
        try:
            return await self.api.call("GET", "v3", "sync", since=since, timeout=seconds * 1000, filter=only)
        except Rejected as refusal:
            if since and refusal.code in ("M_UNKNOWN", "M_INVALID_PARAM", "M_UNKNOWN_POS"):
                log.warning("The homeserver does not know the stored cursor, so Matrix is read from history.")
                await self.notes.remember({CURSOR: Cursor(account=self._me).model_dump_json()})
            raise

    async def _take_room(self, room: str, news: Json, since: str, until: str) -> None:
        timeline = news.get("timeline", {})
        events = list(room_events(timeline.get("events", ())))
        try:
            if timeline.get("limited"):  # a sync holds only the last few of what was missed
                gap = [event async for event in self.api.timeline(room, timeline["prev_batch"], since)]
                events = [*reversed(gap), *events]
            if joining := next(filter(self._is_own_joining, reversed(events)), None):
                events = await self._since_invitation(room, joining, until)
        except Rejected as refusal:
            log.warning("What was missed in the Matrix room %r cannot be read: %s", room, refusal)
            return
        for event in events:
            if not await self._take(room, event):
                waiting = Locked(room=room, event=event.event_id, since=time.time())
                self._cursor.locked = [*self._cursor.locked, waiting][-MOST_LOCKED:]

    def _is_own_joining(self, event: RoomEvent) -> bool:
        return self._own_membership(event) == "join" and event.membership_before != "join"

    def _own_membership(self, event: RoomEvent) -> object:
        return event.content.get("membership") if (event.type, event.state_key) == (MEMBER, self._me) else None

    async def _since_invitation(self, room: str, joining: RoomEvent, until: str) -> list[RoomEvent]:
        """People write as soon as they have invited the bot. What the room said before that is not for it."""
        events = []
        async for event in self.api.timeline(room, until):
            came_uninvited = event.event_id == joining.event_id and joining.membership_before != "invite"
            is_stale = event.origin_server_ts < joining.origin_server_ts - BEFORE_JOINING
            if came_uninvited or is_stale or self._own_membership(event) == "invite":
                break
            events.append(event)
        return events[::-1]

    async def _take(self, room: str, event: RoomEvent) -> bool:
        """Returns False if the event has to wait for its key."""
        try:
            incoming = await self.reader.read(room, event, self.host.commands)
        except MissingKey:
            return False
        except Rejected as refusal:
            log.warning("Skipped the Matrix event %r: %s", event.event_id, refusal)
            return True
        if not incoming:
            return True
        response: Response
        if not isinstance(incoming, Chosen):
            response = await self.host.receive(incoming)
        elif isinstance(incoming.pick, Notice):
            response = incoming.pick
        else:
            response = await choose(self.host, incoming.id, incoming.place, incoming.author, incoming.pick)
        if response:
            self.responder.respond(incoming.id, incoming.place, incoming.author, response, event.type != REACTION)
        return True

    async def _unlock(self, has_new_keys: bool) -> None:
        """A key may come after its message, above all from another server."""
        for locked in list(self._cursor.locked):
            is_overdue = time.time() > locked.since + self.timeouts.matrix_key
            if not (has_new_keys or is_overdue):
                continue
            event = await self.api.event(locked.room, locked.event)
            if event and not await self._take(locked.room, event):
                if not is_overdue:
                    continue
                await self._give_up(locked.room, event)
            self._cursor.locked.remove(locked)

    async def _give_up(self, room: str, event: RoomEvent) -> None:
        """Only in a direct chat is it sure that the message was for the bot."""
        log.warning("The key for the Matrix event %r from %r never came.", event.event_id, event.sender)
        if (chat := await self.rooms.direct_chat(event.sender)) and chat.id == room:
            author = User(event.sender, event.sender)
            self.responder.respond(event.event_id, Place(room, peer=event.sender), author, UNREADABLE)


def _changes_state(news: Json) -> bool:
    timeline = news.get("timeline", {})
    in_timeline = any("state_key" in event for event in timeline.get("events", ()))
    return bool(in_timeline or timeline.get("limited") or news.get("state", {}).get("events"))


async def _all(work: Iterable[Awaitable[None]]) -> None:
    """Rooms go side by side, which lets the store commit them together. All end before a failure is raised."""
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if outcome:
            raise outcome
