"""An answer's intent chain and its HMAC, in the JSON that Wunderland's `SignedAgentOutput` has."""

import hashlib
import hmac
import json
import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from json import JSONEncoder
from typing import Annotated
from uuid import uuid4

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, PlainSerializer
from pydantic.alias_generators import to_camel

from gateway.core.strict_json import without_repeats

_encode = JSONEncoder(ensure_ascii=False).encode

_SIGNED_KEYS = ("outputId", "seedId", "timestamp", "content", "intentChain")
_SEAL_KEYS = ("signature", "verificationHash")


def stringify(value: object) -> str:
    """Keys keep their order, and only what must be escaped is. Raises ValueError for what JSON cannot hold."""
    return _write(value).encode(errors="backslashreplace").decode()  # a lone surrogate becomes \udxxx


def _write(value: object) -> str:
    if value is None or isinstance(value, str | int):
        return _encode(value)
    if isinstance(value, float) and math.isfinite(value):
        return _number(value)
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_write, value)) + "]"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_encode(str(key))}:{_write(item)}" for key, item in value.items()) + "}"
    raise ValueError(f"JSON cannot hold this {type(value).__name__}.")


def _number(value: float) -> str:
    """Python and JavaScript choose the same digits, but not the same notation: 1.0 is 1 there, and 1e-07 is 1e-7."""
    if value == 0:
        return "0"
    return format(Decimal(repr(value)).normalize(), "f" if 1e-6 <= abs(value) < 1e21 else "e")


def _to_milliseconds(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(microsecond=moment.microsecond // 1000 * 1000)


def _format_time(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


_Timestamp = Annotated[AwareDatetime, AfterValidator(_to_milliseconds), PlainSerializer(_format_time)]


class _Record(BaseModel):
    """The base of the signed records. Fields are declared in the order in which they are signed."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", alias_generator=to_camel, populate_by_name=True, serialize_by_alias=True
    )


class IntentStep(_Record):
    """One thing that happened between a message and its answer. It holds hashes of texts, never the texts."""

    step_id: str = Field(default_factory=lambda: str(uuid4()))
    timestamp: _Timestamp
    action: str
    input_hash: str = ""
    output_hash: str = ""
    model_used: str = ""
    security_flags: tuple[str, ...] = ()
    metadata: dict[str, JsonValue] | None = Field(default=None, exclude_if=lambda metadata: metadata is None)


class SignedAgentOutput(_Record):
    """An answer, how it came about, and proof that a holder of the secret vouched for both."""

    output_id: str
    seed_id: str
    timestamp: _Timestamp
    content: JsonValue
    intent_chain: tuple[IntentStep, ...]
    signature: str
    verification_hash: str


def hash_text(text: str) -> str:
    """SHA-256, in hex."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def user_input_step(text: str, now: datetime) -> IntentStep:
    """The first step of a chain."""
    return IntentStep(timestamp=now, action="USER_INPUT", input_hash=hash_text(text))


def final_output_step(text: str, model: str, now: datetime) -> IntentStep:
    """The last step of a chain: `text` is the answer as delivered, and `model` wrote it."""
    return IntentStep(timestamp=now, action="FINAL_OUTPUT", output_hash=hash_text(text), model_used=model)


def sign_output(
    seed: str, content: str, steps: Iterable[IntentStep], secret: str | bytes, now: datetime
) -> SignedAgentOutput:
    """Signs an answer together with every one of its steps."""
    unsigned = SignedAgentOutput(
        output_id=str(uuid4()),
        seed_id=seed,
        timestamp=now,
        content=content,
        intent_chain=tuple(steps),
        signature="",
        verification_hash="",
    )
    signature, verification_hash = _seal(unsigned.model_dump(), secret)
    return unsigned.model_copy(update={"signature": signature, "verification_hash": verification_hash})


def verify_output(output: SignedAgentOutput | Mapping[str, object] | str | bytes, secret: str | bytes) -> bool:
    """Whether `output`, as an object or as its JSON, was signed with `secret` and has not changed since."""
    try:
        fields = _fields(output)
        if not isinstance(fields, Mapping) or fields.keys() != {*_SIGNED_KEYS, *_SEAL_KEYS}:
            return False
        claimed = stringify([fields[name] for name in _SEAL_KEYS])
        return hmac.compare_digest(stringify(_seal(fields, secret)).encode(), claimed.encode())
    except (ValueError, RecursionError):
        return False


def _fields(output: object) -> object:
    if isinstance(output, SignedAgentOutput):
        return output.model_dump()
    return json.loads(output, object_pairs_hook=without_repeats) if isinstance(output, str | bytes) else output


def _seal(fields: Mapping[str, object], secret: str | bytes) -> tuple[str, str]:
    if not secret:
        raise ValueError("The signing secret is empty, so anyone could forge the signature.")
    signed = stringify({name: fields[name] for name in _SIGNED_KEYS})
    key = secret.encode() if isinstance(secret, str) else secret
    signature = hmac.new(key, signed.encode(), hashlib.sha256).hexdigest()
    return signature, hash_text(f'{signed[:-1]},"signature":"{signature}"}}')
