"""Receipts: signed proof that people approved one call, for the service that carries it out.

A receipt is a JSON Web Token, signed with the audit chain's key. The chain signs only digests of 32 bytes, and what
is signed here starts with a longer, fixed header, so neither signature can pass for the other.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic_core import to_jsonable_python

from gateway.core.tool.definition import ToolContext
from gateway.security.guardrails.signed_output import stringify

GRACE_SECONDS = 300  # beyond the call's time-out, for clocks that differ
_HEADER = b'{"alg":"EdDSA","typ":"seedgate-receipt+jwt"}'


class ReceiptError(ValueError):
    """A receipt that does not vouch for the call. The text says why."""


@dataclass(frozen=True)
class Receipt:
    """What a valid receipt says. A retried call has the same `call_id`, so act on each one once."""

    tool: str
    arguments_hash: str
    requester: str
    approvers: tuple[str, ...]
    call_id: str
    expires_at: datetime


def issue_receipt(
    sign: Callable[[bytes], bytes], tool: str, arguments: Mapping[str, object], context: ToolContext, deadline: float
) -> str:
    """`deadline` is when the call times out."""
    claims = {
        "tool": tool,
        "args": _hash(arguments),
        "sub": context.requester,
        "approvers": context.approvers,
        "jti": context.call_id,
        "exp": int(deadline) + GRACE_SECONDS,
    }
    signed = f"{_encode(_HEADER)}.{_encode(stringify(claims).encode())}"
    return f"{signed}.{_encode(sign(signed.encode()))}"


def verify_receipt(
    receipt: str | None, public_key: str, tool: str, arguments: Mapping[str, object], *, now: float | None = None
) -> Receipt:
    """What the receipt says, if it vouches for exactly this call. Otherwise raises `ReceiptError`.

    Args:
        public_key: The key that `seedgate audit head` prints.
        arguments: All that the tool got, with defaults and bound arguments, in any order.
        now: The time, in seconds since 1970, if not the present.
    """
    claims = json.loads(_signed_claims(receipt, public_key))
    if claims["tool"] != tool:
        raise ReceiptError("The receipt is for another tool.")
    if claims["args"] != _hash(arguments):
        raise ReceiptError("The receipt is for other arguments.")
    if (time.time() if now is None else now) >= claims["exp"]:
        raise ReceiptError("The receipt has expired.")
    expires_at = datetime.fromtimestamp(claims["exp"], UTC)
    return Receipt(tool, claims["args"], claims["sub"], tuple(claims["approvers"]), claims["jti"], expires_at)


def _signed_claims(receipt: str | None, public_key: str) -> bytes:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    except ValueError:
        raise ReceiptError("The public key is not the 64 hexadecimal digits of `seedgate audit head`.") from None
    if not receipt:
        raise ReceiptError("There is no receipt, so nobody approved this call.")
    if not (isinstance(receipt, str) and receipt.startswith(f"{_encode(_HEADER)}.")):
        raise ReceiptError("This is not a receipt.")
    try:
        header, claims, signature = receipt.split(".")
        key.verify(_decode(signature), f"{header}.{claims}".encode())
    except (ValueError, InvalidSignature):
        raise ReceiptError("The receipt has been altered, or was signed with another key.") from None
    return _decode(claims)


def _hash(arguments: Mapping[str, object]) -> str:
    """Of their canonical JSON, as RFC 8785 has it, so that 20.0 is 20 as it is in JavaScript."""
    try:
        return hashlib.sha256(stringify(_sorted(to_jsonable_python(dict(arguments)))).encode()).hexdigest()
    except ValueError as error:
        raise ReceiptError(f"The arguments are not JSON: {error}") from None


def _sorted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value, key=lambda key: key.encode("utf-16-be"))}
    return list(map(_sorted, value)) if isinstance(value, list) else value


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _decode(text: str) -> bytes:
    """Base64 has spare bits and skips stray characters, and a receipt has only one spelling."""
    if _encode(data := base64.urlsafe_b64decode(f"{text}==")) != text:
        raise ValueError
    return data
