"""Signs the bot's device with the account's own identity. Clients may withhold keys from a device that lacks this."""

import logging

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from nio import Api as NioApi
from unpaddedbase64 import decode_base64, encode_base64

from channels.matrix.api import Api, Rejected
from channels.matrix.wire import Json
from channels.notes import Notes

log = logging.getLogger(__name__)

FOREIGN_IDENTITY = (
    "the account's cross-signing keys were made by another program, so the bot's device is not cross-signed. "
    "To replace them, sign in with `user` and `password`, and set `reset_cross_signing: true`"
)


class _Key:
    """One of the account's cross-signing keys."""

    def __init__(self, user: str, usage: str, seed: str) -> None:
        self._user, self._private = user, Ed25519PrivateKey.from_private_bytes(decode_base64(seed))
        public = encode_base64(self._private.public_key().public_bytes_raw())
        self.id = f"ed25519:{public}"
        self.published: Json = {"user_id": user, "usage": [usage], "keys": {self.id: public}}

    def sign(self, document: Json) -> Json:
        bare = {name: value for name, value in document.items() if name not in ("signatures", "unsigned")}
        signature = encode_base64(self._private.sign(NioApi.to_canonical_json(bare).encode()))
        return bare | {"signatures": {self._user: {self.id: signature}}}


class OwnKeys:
    """What the homeserver publishes of the account's keys."""

    def __init__(self, user: str, answer: Json) -> None:
        self._user = user
        self.devices: Json = answer.get("device_keys", {}).get(user, {})
        self.master: Json = answer.get("master_keys", {}).get(user, {}).get("keys", {})
        self._self_signing: Json = answer.get("self_signing_keys", {}).get(user, {}).get("keys", {})

    @classmethod
    async def fetch(cls, api: Api) -> "OwnKeys":
        user = (await api.session()).user_id
        return cls(user, await api.call("POST", "v3", "keys", "query", body={"device_keys": {user: []}}))

    def is_signed(self, device: str) -> bool:
        signatures = self.devices.get(device, {}).get("signatures", {}).get(self._user, {})
        return not self._self_signing.keys().isdisjoint(signatures)


async def cross_sign(api: Api, notes: Notes) -> None:
    """The device's keys must have been published. Another program's identity is replaced only on request."""
    session, published = await api.session(), await OwnKeys.fetch(api)
    if published.is_signed(session.device_id):
        return
    master, self_signing = [await _key(notes, session.user_id, usage) for usage in ("master", "self_signing")]
    if master.id not in published.master:
        if published.master and not api.settings.reset_cross_signing:
            log.warning("On Matrix, %s.", FOREIGN_IDENTITY)
            return
        await _publish(api, {"master_key": master.published, "self_signing_key": master.sign(self_signing.published)})
    signed = {session.user_id: {session.device_id: self_signing.sign(published.devices[session.device_id])}}
    if failures := (await api.call("POST", "v3", "keys", "signatures", "upload", body=signed)).get("failures"):
        log.warning("The homeserver did not accept the signature of the bot's device: %s", failures)


async def _key(notes: Notes, user: str, usage: str) -> _Key:
    note = f"cross-signing {user} {usage}"
    if not (seed := await notes.recall(note)):
        seed = encode_base64(Ed25519PrivateKey.generate().private_bytes_raw())
        await notes.remember({note: seed})
    return _Key(user, usage, seed)


async def _publish(api: Api, keys: Json) -> None:
    path = "v3", "keys", "device_signing", "upload"
    try:
        await api.call("POST", *path, body=keys)
    except Rejected as challenge:
        if not ("session" in challenge.answer and api.settings.password):
            raise
        auth = api.credentials() | {"session": challenge.answer["session"]}
        await api.call("POST", *path, body=keys | {"auth": auth})
