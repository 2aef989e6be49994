"""Whether a request shows that it knows a secret."""

import hashlib
import hmac

from aiohttp import web


def has_bearer(request: web.Request, secret: str) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and is_same(token.strip(), secret)


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    """The signature is `sha256=` and the body's HMAC in hexadecimal, as GitHub sends it."""
    return is_same(signature.strip().lower(), f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}")


def is_same(given: str, expected: str) -> bool:
    """Digests are compared, so not even the length shows in the time taken."""
    return hmac.compare_digest(*(hashlib.sha256(text.encode(errors="replace")).digest() for text in (given, expected)))
