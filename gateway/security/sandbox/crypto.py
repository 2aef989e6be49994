"""The host's end of `crypto`: `randomUUID`, `createHash` and `createHmac`."""

import base64
import hashlib
import hmac
import uuid
from typing import Annotated, Literal

from pydantic import BaseModel, JsonValue

from gateway.core.settings import AnyCase


class _Digest(BaseModel):
    algorithm: Annotated[Literal["md5", "sha1", "sha224", "sha256", "sha384", "sha512"], AnyCase]
    key: str | None = None
    text: str
    encoding: Literal["hex", "base64", "base64url"]


async def crypto(request: JsonValue) -> JsonValue:
    """An empty request asks for a UUID."""
    if not request:
        return str(uuid.uuid4())
    asked = _Digest.model_validate(request)
    if asked.key is None:
        digest = hashlib.new(asked.algorithm, asked.text.encode()).digest()
    else:
        digest = hmac.digest(asked.key.encode(), asked.text.encode(), asked.algorithm)
    if asked.encoding == "base64url":
        return base64.urlsafe_b64encode(digest).decode().rstrip("=")
    return digest.hex() if asked.encoding == "hex" else base64.b64encode(digest).decode()
