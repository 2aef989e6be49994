"""Checks a chain with nothing but the public key."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from gateway.core.errors import ActionError, ConfigError
from gateway.core.strict_json import without_repeats
from gateway.storage.audit.chain import GENESIS, SIGNED_FIELDS, about, hash_entry, hash_text, is_salted_for
from gateway.storage.audit.query import Entry, stored_rows
from gateway.storage.db.store import Store

BATCH = 1000
THREADS = min(os.cpu_count() or 1, 4)
_FIELDS = {*SIGNED_FIELDS, "hash", "signature", "salt", "text"}


class BrokenChain(ActionError):
    def __init__(self, seq: int, problem: str) -> None:
        super().__init__(f"Entry {seq} {problem}.")
        self.seq = seq


@dataclass(frozen=True)
class Verified:
    entries: int
    hash: str


def verify(entries: Iterable[Entry], public_key: str, head: str | None = None) -> Verified:
    """Raises for the first bad entry. `head` is a published hash, which has to be somewhere in the chain."""
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(_digits(public_key, "A public key")))
    seq, previous = 0, GENESIS
    awaited = GENESIS if head is None else _digits(head, "A head")
    found = awaited == GENESIS
    unchecked: list[Entry] = []
    with ThreadPoolExecutor(THREADS) as threads:
        try:
            for seq, entry in enumerate(entries, 1):
                if problem := fault_in(entry, seq, previous):
                    raise BrokenChain(seq, problem)
                previous = entry["hash"]
                found |= previous == awaited
                unchecked.append(entry)
                if len(unchecked) == BATCH:
                    _check_signatures(unchecked, key, threads)
        finally:
            _check_signatures(unchecked, key, threads)  # a bad one among these comes before any later fault
    if not found:
        raise BrokenChain(seq + 1, "and all after it are missing, or the published head is of another chain")
    return Verified(seq, previous)


def _digits(written: str, what: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", digits := written.strip().lower()):
        raise ConfigError(f"{what} is 64 hexadecimal digits, as `seedgate audit head` prints it.")
    return digits


def fault_in(entry: Entry, seq: int, previous: str) -> str | None:
    try:
        if hash_entry(entry) != entry["hash"] or not entry.keys() <= _FIELDS:
            return "was changed"
        if entry["seq"] != seq:
            return f"is missing or out of order: entry {entry['seq']} stands in its place"
        if entry["previous"] != previous:
            return "does not follow the entry before it"
        if entry.get("text") is not None and hash_text(entry["salt"], entry["text"]) != entry["text_hash"]:
            return "has a text that was changed"
        bytes.fromhex(entry["signature"])
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        return "lacks a field, or has one that is malformed"
    return None


def _check_signatures(unchecked: list[Entry], key: Ed25519PublicKey, threads: ThreadPoolExecutor) -> None:
    """They take most of the time, and need no interpreter lock, so each core takes a share. Empties the list."""

    def first_bad(share: list[Entry]) -> int | None:
        for entry in share:
            try:
                key.verify(bytes.fromhex(entry["signature"]), bytes.fromhex(entry["hash"]))
            except InvalidSignature:
                return int(entry["seq"])
        return None

    shares = [unchecked[start::THREADS] for start in range(THREADS)]
    unchecked.clear()
    if bad := min(filter(None, threads.map(first_bad, shares)), default=None):
        raise BrokenChain(bad, "was not signed with this key")


def read_stored(store: Store) -> Iterator[Entry]:
    """The live chain, for `verify`. What an entry is found by is not signed, so it is checked against what is."""
    for seq, entry in enumerate(stored_rows(store), 1):
        filed_under, person = entry.pop("about"), entry.pop("person")
        details, salt = entry["details"], entry["salt"]
        misfiled = isinstance(details, dict) and filed_under != about(details)
        misowned = isinstance(salt, str) and not is_salted_for(str(person), salt)
        if (misfiled or misowned) and not fault_in(entry, seq, entry["previous"]):  # else `verify` names that fault
            other = "is not filed under its turn or request" if misfiled else "has its text filed under another person"
            raise BrokenChain(seq, other)
        yield entry


def read_export(path: Path) -> Iterator[Entry]:
    seq = 0
    with path.open("rb") as lines:
        for seq, line in enumerate(filter(bytes.strip, lines), 1):
            try:
                entry = json.loads(line, object_pairs_hook=without_repeats)
            except (ValueError, RecursionError):
                entry = None
            if not isinstance(entry, dict):
                raise BrokenChain(seq, "is not a JSON object with each key once")
            yield entry
    if not seq:
        raise BrokenChain(1, "is missing: the file is empty")
