"""A device's keys, kept in the account's notes so that they move with the database and are in its backups."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime

from nio.crypto import DeviceStore, GroupSessionStore, InboundGroupSession, OlmAccount, Session, SessionStore
from pydantic import BaseModel

from channels.notes import Notes


class _Account(BaseModel):
    pickle: bytes
    shared: bool


class _Session(BaseModel):
    pickle: bytes
    curve_key: str
    created: datetime
    used: datetime


class _RoomKey(BaseModel):
    pickle: bytes
    signing_key: str
    sender_key: str


def _room_key_note(room: str, sender: str, session: str) -> str:
    """A key is filed by its sender, so nobody can pass another's message off as their own. The hash names no person."""
    return f"room key {hashlib.sha256(json.dumps([room, sender, session]).encode()).hexdigest()}"


async def room_key(notes: Notes, room: str, sender: str, session: str) -> InboundGroupSession | None:
    if not (note := await notes.recall(_room_key_note(room, sender, session))):
        return None
    key = _RoomKey.model_validate_json(note)
    return InboundGroupSession.from_pickle(key.pickle, key.signing_key, key.sender_key, room)


class KeyStore:
    """The store behind nio's `Olm`. That saves without waiting, so its changes gather here until `flush`."""

    def __init__(self, notes: Notes, prefix: str, stored: Mapping[str, str]) -> None:
        self._notes, self._prefix, self._stored = notes, prefix, stored
        self._unsaved: dict[str, str] = {}

    @classmethod
    async def open(cls, notes: Notes, user: str, device: str) -> "KeyStore":
        prefix = f"device {user} {device} "
        return cls(notes, prefix, await notes.recall_all(prefix))

    async def flush(self) -> None:
        """Call it before anyone else learns of a key: one that is used and then forgotten breaks a session."""
        if self._unsaved:
            await self._notes.remember(dict(self._unsaved))
            self._unsaved.clear()

    async def add_room_key(self, sender: str, session: InboundGroupSession) -> None:
        """The first copy stays, since a later one may not open the earlier messages."""
        note = _room_key_note(session.room_id, sender, session.id)
        key = _RoomKey(pickle=session.pickle(), signing_key=session.ed25519, sender_key=session.sender_key)
        if note not in self._unsaved:
            self._unsaved[note] = key.model_dump_json()
            if await self._notes.recall(note):
                del self._unsaved[note]

    # What follows is called by nio.

    def load_account(self) -> OlmAccount | None:
        if not (note := self._stored.get(f"{self._prefix}account")):
            return None
        account = _Account.model_validate_json(note)
        return OlmAccount.from_pickle(account.pickle, shared=account.shared)

    def save_account(self, account: OlmAccount) -> None:
        stored = _Account(pickle=account.pickle(), shared=account.shared)
        self._unsaved[f"{self._prefix}account"] = stored.model_dump_json()

    def load_sessions(self) -> SessionStore:
        sessions = SessionStore()
        for key, note in self._stored.items():
            if key.startswith(f"{self._prefix}session "):
                stored = _Session.model_validate_json(note)
                sessions.add(stored.curve_key, Session.from_pickle(stored.pickle, stored.created, use_time=stored.used))
        return sessions

    def save_session(self, curve_key: str, session: Session) -> None:
        times = {"created": session.creation_time, "used": session.use_time}
        stored = _Session(pickle=session.pickle(), curve_key=curve_key, **times)
        self._unsaved[f"{self._prefix}session {session.id}"] = stored.model_dump_json()

    def load_inbound_group_sessions(self) -> GroupSessionStore:
        """Each is read when a message needs it."""
        return GroupSessionStore()

    def save_inbound_group_session(self, session: InboundGroupSession) -> None:
        """nio does not say whose it is, so `add_room_key` does this."""

    def load_device_keys(self) -> DeviceStore:
        """The homeserver is asked for them after each start."""
        return DeviceStore()

    def save_device_keys(self, devices: object) -> None: ...

    def load_outgoing_key_requests(self) -> dict[str, object]:
        return {}

    # Nobody verifies devices for a bot. It trusts the homeserver's list, which is what nio calls ignoring.

    def is_device_ignored(self, device: object) -> bool:
        return True

    def is_device_verified(self, device: object) -> bool:
        return False

    def is_device_blacklisted(self, device: object) -> bool:
        return False
