"""Tries the sign-in, the device and a room. It does not sync, which would take keys from the gateway."""

from yarl import URL

from channels.events import Place
from channels.failures import Refused
from channels.findings import Finding
from channels.matrix.api import Api
from channels.matrix.cross_signing import FOREIGN_IDENTITY, OwnKeys
from channels.matrix.encryption import FOREIGN_DEVICE
from channels.matrix.rooms import Room, Rooms
from channels.matrix.wire import ENCRYPTED, MESSAGE, REACTION

_ABSENT = "invite the bot, which joins while `seedgate run` is running"


async def examine_account(api: Api) -> list[Finding]:
    session = await api.visit()
    findings = [Finding("ok", f"signed in as {session.user_id}"), await _device(api)]
    url = URL(api.settings.homeserver)
    if url.scheme == "http" and "." in (url.host or "") and url.host != "127.0.0.1":
        findings.append(Finding("warning", "the token travels unencrypted: give `homeserver` an https address"))
    return findings


async def _device(api: Api) -> Finding:
    session, keys = await api.session(), await OwnKeys.fetch(api)
    if not session.device_id:
        return Finding("warning", FOREIGN_DEVICE)
    own = [session.device_id] if api.settings.token else [id for id in keys.devices if _is_ours(keys, id)]
    if signed := next(filter(keys.is_signed, own), None):
        return Finding("ok", f"the device {signed} is cross-signed")
    if keys.master and not api.settings.reset_cross_signing:
        return Finding("warning", f"unless `seedgate run` signs a new device, {FOREIGN_IDENTITY}")
    return Finding("ok", "`seedgate run` will make the device's keys, and cross-sign them")


def _is_ours(keys: OwnKeys, device: str) -> bool:
    return bool(keys.devices[device].get("unsigned", {}).get("device_display_name") == "Seedgate")


async def examine_place(api: Api, rooms: Rooms, place: Place) -> Finding:
    if place.peer:
        try:
            await api.call("GET", "v3", "profile", place.peer)
        except Refused as refusal:
            return Finding("failed", f"{refusal}: check the id, which !whoami shows")
        if await rooms.direct_chat(place.peer):
            return Finding("ok", "the bot has a direct chat with this person")
        return Finding("ok", "the bot will invite this person to a direct chat")
    try:
        id = await rooms.resolve(place.channel)
    except Refused as refusal:
        return Finding("failed", f"{refusal}: check the alias under the room's addresses, or write the room's id")
    if id not in (await api.call("GET", "v3", "joined_rooms"))["joined_rooms"]:
        return Finding("failed", f"the bot is not in this room: {_ABSENT}")
    return _room(await rooms.get(id), (await api.session()).user_id)


def _room(room: Room, me: str) -> Finding:
    if successor := room.settings.get("m.room.tombstone", {}).get("replacement_room"):
        return Finding("failed", f"the room was upgraded: write {successor} instead, and {_ABSENT}")
    if not _may_send(room, me, ENCRYPTED if room.is_encrypted else MESSAGE):
        return Finding("failed", "the bot may not write here: raise its power level in the room's settings")
    if not _may_send(room, me, REACTION):
        return Finding("warning", "the bot may not add reactions to its cards: raise its power level")
    return Finding("ok", f"the bot is a member, and the room is {'' if room.is_encrypted else 'not '}encrypted")


def _may_send(room: Room, user: str, type: str) -> bool:
    levels = room.settings.get("m.room.power_levels", {})
    needed = levels.get("events", {}).get(type, levels.get("events_default", 0))
    return int(levels.get("users", {}).get(user, levels.get("users_default", 0))) >= int(needed)
