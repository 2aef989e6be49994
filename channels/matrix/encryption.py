"""End-to-end encryption, on nio's Olm machine. Only the process that holds the account changes any key."""

import asyncio
import contextlib
import json
import logging
import uuid
from collections.abc import AsyncIterator, Collection, Iterable, Iterator

import vodozemac
from nio import KeysClaimResponse, KeysQueryResponse, KeysUploadResponse, OlmEvent, RoomKeyEvent, ToDeviceEvent
from nio.crypto import Olm, OlmDevice

from channels.failures import Unauthorized
from channels.matrix.api import Api, Rejected
from channels.matrix.cross_signing import OwnKeys, cross_sign
from channels.matrix.key_store import KeyStore, room_key
from channels.matrix.rooms import Room
from channels.matrix.wire import ENCRYPTED, RELATES_TO, Json, RoomEvent
from channels.notes import Notes

log = logging.getLogger(__name__)
logging.getLogger("nio").setLevel(logging.ERROR)  # it warns of ordinary things, and quotes events when it does

ONE_TIME_KEY = "signed_curve25519"
MOST_STALE_KEYS = 200
FOREIGN_DEVICE = (
    "encrypted rooms cannot work, since the token has no device, or one whose keys are not in this database. "
    "Give `user` and `password` instead, or a token from a fresh login that no other program has used"
)


class MissingKey(Exception):
    """An event whose room key has not arrived."""


class Encryption:
    """The account's device, as one end of encrypted rooms."""

    def __init__(self, api: Api, notes: Notes) -> None:
        self._api, self._notes = api, notes
        self._device: _Device | None = None
        self._lock = asyncio.Lock()

    async def start(self, has_lost_its_place: bool) -> None:
        """Publish the device. With keys but no place in the events, it has come from a backup."""
        async with self._opened() as device:
            if not device.is_ours:
                log.error("On Matrix, %s.", FOREIGN_DEVICE)
            elif has_lost_its_place and not device.is_new:
                await device.recover()

    def unload(self) -> None:
        """Another process may hold the account next, and change the keys."""
        self._device = None

    async def receive(self, sync: Json) -> bool:
        """Take in what a sync has for the device. Returns whether that held a room key."""
        async with self._opened() as device:
            return device.is_ours and await device.receive(sync)

    async def encrypt(self, room: Room, type: str, content: Json) -> Json:
        async with self._opened() as device:
            if not device.is_ours:
                raise Unauthorized(FOREIGN_DEVICE)
            encrypted = await device.encrypt(room, {"type": type, "content": content})
        # The homeserver has to see a relation in order to gather threads and edits.
        return encrypted | ({RELATES_TO: content[RELATES_TO]} if RELATES_TO in content else {})

    async def decrypt(self, room: str, event: RoomEvent) -> RoomEvent:
        """An event as its sender wrote it. Raises `MissingKey`, or `ValueError` for one that is not what it claims."""
        if event.type != ENCRYPTED or not event.content:
            return event
        if not (key := await room_key(self._notes, room, event.sender, str(event.content.get("session_id")))):
            raise MissingKey
        try:
            inner = json.loads(key.decrypt(event.content["ciphertext"])[0])
            type, content, meant_for = str(inner["type"]), dict(inner["content"]), inner["room_id"]
        except (vodozemac.MegolmDecryptionException, vodozemac.DecodeException, KeyError, TypeError):
            raise ValueError("it cannot be decrypted") from None
        if meant_for != room:
            raise ValueError("it was written for another room")
        if RELATES_TO in event.content:
            content[RELATES_TO] = event.content[RELATES_TO]
        return event.model_copy(update={"type": type, "content": content})

    @contextlib.asynccontextmanager
    async def _opened(self) -> AsyncIterator["_Device"]:
        async with self._lock:
            session, device = await self._api.session(), self._device
            if not device or device.olm.device_id != session.device_id:
                store = await KeyStore.open(self._notes, session.user_id, session.device_id)
                device = _Device(self._api, store, Olm(session.user_id, session.device_id, store))
                await device.publish(self._notes)
                self._device = device
            yield device


class _Device:
    """A device's keys in memory, and the requests that keep them in step with the homeserver. One call at a time."""

    def __init__(self, api: Api, store: KeyStore, olm: Olm) -> None:
        self._api, self._store, self.olm = api, store, olm
        self._audiences: dict[str, set[str]] = {}  # by room: the devices that its current key was made for
        self.is_new, self.is_ours = not olm.account.shared, False

    async def publish(self, notes: Notes) -> None:
        id, own_key = self.olm.device_id, self.olm.account.identity_keys["ed25519"]
        published = (await OwnKeys.fetch(self._api)).devices.get(id)
        self.is_ours = bool(id) and (not published or published["keys"].get(f"ed25519:{id}") == own_key)
        if not self.is_ours:
            return
        if not (published and self.olm.account.shared):
            self.olm.account.shared = False
            await self._upload_keys()
        try:
            await cross_sign(self._api, notes)
        except Rejected as refusal:
            log.warning("The Matrix bot's device could not be cross-signed: %s", refusal)

    async def recover(self) -> None:
        """Since the backup, sessions have moved on and new one-time keys were published. Replace both."""
        own = {"one_time_keys": {self.olm.user_id: {self.olm.device_id: ONE_TIME_KEY}}}
        for _ in range(MOST_STALE_KEYS):
            claimed = await self._api.call("POST", "v3", "keys", "claim", body=own)
            if not claimed["one_time_keys"].get(self.olm.user_id):
                break
        self.olm.uploaded_key_count = 0
        await self._upload_keys()
        contacts: set[str] = set()
        for room in (await self._api.call("GET", "v3", "joined_rooms"))["joined_rooms"]:
            contacts.update((await self._api.call("GET", "v3", "rooms", room, "joined_members"))["joined"])
        devices = await self._devices_of(contacts)
        self.olm.wedged_devices += [device for device in devices if self.olm.session_store.get(device.curve25519)]
        await self._mend_sessions()

    async def receive(self, sync: Json) -> bool:
        lists = sync.get("device_lists", {})
        self.olm.tracked_users -= {*lists.get("changed", ()), *lists.get("left", ())}
        events = [event for event in sync.get("to_device", {}).get("events", ()) if event.get("type") == ENCRYPTED]
        await self._devices_of({event["sender"] for event in events})  # a broken session is mended by device
        got_keys = [await self._take_room_key(event) for event in events]
        await self._store.flush()
        await self._mend_sessions()
        self.olm.uploaded_key_count = sync.get("device_one_time_keys_count", {}).get(ONE_TIME_KEY, 0)
        if self.olm.uploaded_key_count < self.olm.account.max_one_time_keys * 0.8:
            await self._upload_keys()
        return any(got_keys)

    async def encrypt(self, room: Room, event: Json) -> Json:
        """A room gets a new key whenever its devices change, so one that has left can read nothing more."""
        devices = await self._devices_of(room.readers)
        audience = {device.curve25519 for device in devices}
        if self._audiences.get(room.id) != audience or self.olm.should_share_group_session(room.id):
            self._audiences.pop(room.id, None)
            await self._share_new_key(room, devices)
            self._audiences[room.id] = audience
        return dict(self.olm.group_encrypt(room.id, event))

    async def _take_room_key(self, raw: Json) -> bool:
        key = None
        with _skipping_bad_keys(raw["sender"]):
            if isinstance(event := ToDeviceEvent.parse_event(raw), OlmEvent):
                key = self.olm.decrypt_event(event)
        if not isinstance(key, RoomKeyEvent):
            return False
        if session := self.olm.inbound_group_store.get(key.room_id, key.sender_key, key.session_id):
            await self._store.add_room_key(key.sender, session)
        return bool(session)

    async def _share_new_key(self, room: Room, devices: list[OlmDevice]) -> None:
        await self._start_sessions(device for device in devices if not self.olm.session_store.get(device.curve25519))
        self.olm.create_outbound_group_session(room.id)
        key, own_key = self.olm.outbound_group_sessions[room.id], self.olm.account.identity_keys["curve25519"]
        batches = [batch for _, batch in self.olm.share_group_session_parallel(room.id, room.readers)]
        await self._store.add_room_key(self.olm.user_id, self.olm.inbound_group_store.get(room.id, own_key, key.id))
        await self._send_to_devices(batches)
        key.mark_as_shared()

    async def _mend_sessions(self) -> None:
        """Start a new session with each device whose last message could not be read. nio then greets it."""
        await self._start_sessions(self.olm.wedged_devices)
        self.olm.wedged_devices.clear()
        greetings, self.olm.outgoing_to_device_messages = self.olm.outgoing_to_device_messages, []
        await self._send_to_devices([message.as_dict() for message in greetings if message.type == ENCRYPTED])

    async def _send_to_devices(self, batches: list[Json]) -> None:
        await self._store.flush()
        for batch in batches:
            await self._api.call("PUT", "v3", "sendToDevice", ENCRYPTED, uuid.uuid4().hex, body=batch)

    async def _start_sessions(self, devices: Iterable[OlmDevice]) -> None:
        wanted: dict[str, dict[str, str]] = {}
        for device in devices:
            wanted.setdefault(device.user_id, {})[device.id] = ONE_TIME_KEY
        if wanted:
            claimed = await self._api.call("POST", "v3", "keys", "claim", body={"one_time_keys": wanted})
            for user, keys in claimed["one_time_keys"].items():
                with _skipping_bad_keys(user):
                    self.olm.handle_response(KeysClaimResponse({user: keys}, {}))

    async def _devices_of(self, users: Collection[str]) -> list[OlmDevice]:
        if unknown := set(users) - self.olm.tracked_users:
            query: Json = {"device_keys": {user: [] for user in unknown}}
            found = await self._api.call("POST", "v3", "keys", "query", body=query)
            for user, devices in found.get("device_keys", {}).items():
                with _skipping_bad_keys(user):
                    self.olm.handle_response(KeysQueryResponse({user: devices}, {}))
        return [device for user in users for device in self.olm.device_store.active_user_devices(user)]

    async def _upload_keys(self) -> None:
        keys = self.olm.share_keys()
        self.olm.save_account()
        await self._store.flush()
        try:
            counts = (await self._api.call("POST", "v3", "keys", "upload", body=keys))["one_time_key_counts"]
        except Rejected as refusal:
            if "device_keys" in keys:
                raise
            log.warning("The homeserver refused the bot's one-time keys, so it will make others: %s", refusal)
            counts = {}
        self.olm.handle_response(KeysUploadResponse(0, counts.get(ONE_TIME_KEY, 0)))
        await self._store.flush()


@contextlib.contextmanager
def _skipping_bad_keys(user: str) -> Iterator[None]:
    """Anyone can publish keys or send some, and nio lets many kinds of error through. None may stop the account."""
    try:
        yield
    except Exception as error:
        log.warning("Skipped Matrix keys of %r that cannot be read (%s)", user, type(error).__name__)
