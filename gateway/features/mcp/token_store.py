"""The SDK's OAuth store, in the database. The SDK keeps its lock in the value, so a refresh happens once."""

import os
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from mcp.client.oauth import StoredTokens, StoreKey
from sqlalchemy import delete
from sqlmodel import col

from gateway.core.secrets import Secrets
from gateway.features.mcp.tables import OAuthRecord, State
from gateway.storage.audit.keys import Keys
from gateway.storage.db.store import Store
from gateway.storage.db.transaction import Tx

_NONCE_BYTES = 12
_TOKENS = "tokens"


@dataclass(frozen=True)
class TokenStore:
    """One account's values. Each token that passes through is masked from then on.

    Revoked tokens are absent from it, unless it is the store that is `revoking` them.
    """

    store: Store
    keys: Keys
    secrets: Secrets
    server: str
    endpoint: str
    person: str | None
    revoking: bool = False

    async def get(self, key: StoreKey, /) -> str | None:
        value = await self.store.read(self._read, str(key))
        self._mask(key, value)
        return value

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        self._mask(key, value)
        return await self.store.write(self._swap, key, expected, value, ttl)

    def decrypted(self, row: OAuthRecord) -> str | None:
        """None if it was written with another key, so that its person signs in again."""
        nonce, sealed = row.value[:_NONCE_BYTES], row.value[_NONCE_BYTES:]
        try:
            return AESGCM(self.keys.token_key).decrypt(nonce, sealed, row.key.encode()).decode()
        except InvalidTag:
            return None

    def _encrypted(self, key: str, value: str) -> bytes:
        """It is bound to its key, which names the person and the address. Moved to another row, it is unreadable."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + AESGCM(self.keys.token_key).encrypt(nonce, value.encode(), key.encode())

    def _read(self, tx: Tx, key: str) -> str | None:
        row = tx.get(OAuthRecord, key=key)
        if not row or (row.state == State.REVOKED) != self.revoking or (row.expires_at and row.expires_at <= tx.now):
            return None
        return self.decrypted(row)

    def _swap(self, tx: Tx, key: StoreKey, expected: str | None, value: str | None, ttl: int | None) -> bool:
        if self._read(tx, name := str(key)) != expected:
            return False
        earlier = tx.get(OAuthRecord, key=name) if expected else None
        tx.connection.execute(
            delete(OAuthRecord).where((col(OAuthRecord.key) == name) | (col(OAuthRecord.expires_at) <= tx.now))
        )
        if value is not None:
            tx.insert(
                OAuthRecord,
                key=name,
                person=self.person,
                server=self.server,
                endpoint=self.endpoint,
                state=_state(key, value),
                value=self._encrypted(name, value),
                created_at=earlier.created_at if earlier else tx.now,
                expires_at=tx.now + ttl if ttl else None,
            )
        return True

    def _mask(self, key: StoreKey, value: str | None) -> None:
        if key.kind == _TOKENS and value and (tokens := StoredTokens.model_validate_json(value).tokens):
            client_secret = tokens.client and tokens.client.client_secret
            found = (tokens.access_token, tokens.refresh_token, tokens.extra.get("id_token"), client_secret)
            self.secrets.renew(str(key), [each for each in found if isinstance(each, str)])


def _state(key: StoreKey, value: str) -> State:
    if key.kind != _TOKENS:
        return State.SIGNING_IN
    return State.CONNECTED if StoredTokens.model_validate_json(value).status.state == "authorized" else State.EXPIRED
