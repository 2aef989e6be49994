"""The signing key, the console's token and the key of OAuth tokens. Each is generated once, unless it is given."""

import hashlib
import hmac
import os
import secrets
import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gateway.core.errors import ConfigError
from gateway.storage.db.transaction import Tx

VARIABLE = "SEEDGATE_SIGNING_KEY"
OUTPUT_VARIABLE = "WUNDERLAND_SIGNING_SECRET"
KEY_FILE = "signing.key"
TOKEN_FILE = "console.token"
OAUTH_KEY_FILE = "oauth.key"
PUBLIC_KEY = "audit:public_key"


class Keys:
    """The signing keys. Nothing is read until it is needed, so a command that only reads needs no key."""

    def __init__(self, variables: Mapping[str, str], folder: Path | None) -> None:
        """With no `folder`, the key has to come from the environment."""
        self._variables, self._file = variables, folder and folder / KEY_FILE

    @cached_property
    def secret(self) -> str:
        if given := self._variables.get(VARIABLE):
            return given
        if not self._file:
            raise ConfigError(
                f"Set {VARIABLE}, to the same long random text in every process that shares the database."
            )
        return _kept(self._file, "The audit chain's key", "Put the original back.")

    @cached_property
    def _seed(self) -> bytes:
        # The public key is public, so guessing a weak secret from it has to be slow.
        return hashlib.scrypt(self.secret.encode(), salt=b"seedgate audit chain", n=2**14, r=8, p=1, dklen=32)

    @cached_property
    def _private(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self._seed)

    @cached_property
    def output_secret(self) -> str:
        """The HMAC key of signed answers. It is safe to hand to a verifier: the chain's key does not follow from it."""
        return self._variables.get(OUTPUT_VARIABLE) or hmac.digest(self._seed, b"signed output", "sha256").hex()

    @cached_property
    def console_token(self) -> str:
        """Nothing in a backup leads to it: a backup holds a generated key, but never one from the environment."""
        if self._file:
            return _kept(self._file.with_name(TOKEN_FILE), "The console's token", "Delete it to get a new one.")
        return hmac.digest(self._seed, b"console token", "sha256")[:20].hex()

    @cached_property
    def token_key(self) -> bytes:
        """It encrypts OAuth tokens. As with the console's token, nothing in a backup leads to it."""
        if self._file:
            advice = "Delete it to get a new one. Everyone then signs in again."
            kept = _kept(self._file.with_name(OAUTH_KEY_FILE), "The key of the OAuth tokens", advice)
            return hashlib.sha256(kept.encode()).digest()
        return hmac.digest(self._seed, b"oauth tokens", "sha256")

    @cached_property
    def public(self) -> str:
        return self._private.public_key().public_bytes_raw().hex()

    def sign(self, message: bytes) -> bytes:
        """A message of 32 bytes is an audit entry's digest. Any other has to be longer, with a prefix of its own."""
        return self._private.sign(message)

    def bind(self, tx: Tx) -> None:
        """Make this the chain's key, or refuse if it has another."""
        known = tx.recall(PUBLIC_KEY)
        if known and self._file and VARIABLE not in self._variables and not self._file.exists():
            raise ConfigError(f"The audit chain's key is missing. Set {VARIABLE}, or put {self._file} back.")
        if known is None:
            tx.remember(PUBLIC_KEY, self.public)
        elif known != self.public:
            ours = VARIABLE if VARIABLE in self._variables else self._file
            raise ConfigError(f"The audit chain was signed with another key than {ours}. Start with the original key.")


def _kept(file: Path, what: str, if_empty: str) -> str:
    """A random secret, made when it is first needed."""
    try:
        if not file.exists():
            _generate(file)
        stored = file.read_text(errors="replace").strip()
    except OSError as error:
        raise ConfigError(f"{what}, {file}, cannot be used: {error.strerror}.") from None
    if not stored:  # anyone could guess that
        raise ConfigError(f"{what}, {file}, is empty. {if_empty}")
    return stored


def _generate(file: Path) -> None:
    """The file appears whole or not at all, is readable by its owner alone, and is never replaced."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, file)
        except FileExistsError:
            return
