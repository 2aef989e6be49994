"""Appending to the chain. An entry is written in the same transaction as what it records."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Mapping
from typing import NamedTuple

from sqlmodel import col, select

from gateway.core.clock import iso
from gateway.storage.db.prepared import Prepared
from gateway.storage.db.tables import AuditEntry, AuditText
from gateway.storage.db.transaction import Tx

GENESIS = "0" * 64
SIGNED_FIELDS = ("seq", "at", "action", "seed", "actor", "details", "text_hash", "previous")
_RANDOM_DIGITS = 32
_HEAD = Prepared(select(AuditEntry.seq, AuditEntry.hash).order_by(col(AuditEntry.seq).desc()).limit(1))


class PersonalText(NamedTuple):
    """Somebody's text, or text about them. Only its salted hash enters the chain."""

    person: str
    text: str


def head(tx: Tx) -> tuple[int, str]:
    """Read afresh every time, since another process may have appended."""
    newest = _HEAD.rows(tx.connection, {})
    return (newest[0]["seq"], newest[0]["hash"]) if newest else (0, GENESIS)


def record(
    tx: Tx, action: str, seed: str | None, actor: str | None, words: PersonalText | None = None, /, **details: object
) -> None:
    """`details` can never be erased, so they hold ids and the operator's settings, and nobody's text."""
    seq, previous = head(tx)
    salt = _salt_for(words.person, secrets.token_hex(_RANDOM_DIGITS // 2)) if words else ""
    text_hash = words and hash_text(salt, words.text)
    values = (seq + 1, iso(tx.now), action, seed, actor, details, text_hash, previous)
    entry = dict(zip(SIGNED_FIELDS, values, strict=True))
    digest = hash_entry(entry)
    tx.insert(AuditEntry, **entry, hash=digest, signature=tx.sign(bytes.fromhex(digest)).hex(), about=about(details))
    if words:
        tx.insert(AuditText, seq=seq + 1, person=words.person, salt=salt, text=words.text)


def about(details: Mapping[str, object]) -> str | None:
    """The turn, or else the approval, that an entry is found by. A call's id is its turn's, a hyphen and a number."""
    id = details.get("turn") or details.get("call") or details.get("approval")
    return id.partition("-")[0] if isinstance(id, str) else None


def _salt_for(person: str, random: str) -> str:
    """The salt enters the signed hash, so this signs whose text it is, in a form that is erased with the text."""
    return random + hash_text(random, person)[:_RANDOM_DIGITS]


def is_salted_for(person: str, salt: str) -> bool:
    """Up to release 0.3 a salt was the random part alone, and fits anyone."""
    random = salt[:_RANDOM_DIGITS]
    return salt in (random, _salt_for(person, random))


def hash_entry(entry: Mapping[str, object]) -> str:
    signed = {name: entry[name] for name in SIGNED_FIELDS}
    return hashlib.sha256(json.dumps(signed, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def hash_text(salt: str, text: str) -> str:
    """An HMAC, since with a plain hash of both the start of the text could be moved into the salt unnoticed."""
    return hmac.digest(salt.encode(), text.encode(), "sha256").hex()
