"""A post's manifest: what moved the seed, how the post came about, and a signature over both and its text."""

import hmac
import json
from collections.abc import Mapping

from pydantic import JsonValue

from gateway.features.proactive.posting.writer import Notes
from gateway.features.proactive.runs.trigger import Draft
from gateway.security.guardrails.signed_output import SignedAgentOutput, hash_text

VERSION = 3  # the reference's 2 leaves the text unsigned
SIGNATURE = "runtimeSignature"
_TYPES = {"feed": "world_feed", "tip": "tip", "tick": "cron_tick", "reply": "agent_reply"}


def sign(draft: Draft, signed: SignedAgentOutput, secret: str) -> dict[str, JsonValue]:
    """The text is signed but left out, since the manifest goes where nothing can be erased."""
    turn, notes, steps = draft.turn, Notes.model_validate(draft.run.notes), signed.intent_chain
    stimulus = {"eventId": notes.event, "timestamp": notes.at, "sourceProviderId": notes.source}
    after_draft = turn.items[next(at for at, item in enumerate(turn.items) if item.message["role"] == "assistant") :]
    fields: dict[str, JsonValue] = {
        "seedId": turn.seed,
        "postId": turn.id,
        "signatureVersion": VERSION,
        "stimulus": {"type": _TYPES[draft.run.name], **stimulus},
        "reasoningTraceHash": hash_text(_canonical([signed.output_id, *(item.message for item in turn.items)])),
        "humanIntervention": any(item.message["role"] == "user" for item in after_draft),
        "intentChainHash": hash_text(_canonical([step.model_dump() for step in steps])),
        "processingSteps": len(steps),
        "modelsUsed": [*dict.fromkeys(step.model_used for step in steps if step.model_used)],
        "securityFlags": [*dict.fromkeys(flag for step in steps for flag in step.security_flags)],
    }
    return fields | {SIGNATURE: _signature(fields, draft.text, secret)}


def is_valid(manifest: Mapping[str, object], text: str, secret: str) -> bool:
    """Whether a holder of `secret` signed this manifest for this very text, and no check had blocked it."""
    fields = {name: value for name, value in manifest.items() if name != SIGNATURE}
    claimed, flags = _canonical(manifest.get(SIGNATURE)), _canonical(manifest.get("securityFlags"))
    genuine = hmac.compare_digest(claimed.encode(errors="replace"), f'"{_signature(fields, text, secret)}"'.encode())
    return genuine and "content" not in fields and '"BLOCKED_' not in flags


def _signature(fields: Mapping[str, object], text: str, secret: str) -> str:
    signed = _canonical({**fields, "content": text}).encode(errors="surrogatepass")
    return hmac.digest(secret.encode(), signed, "sha256").hex()


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
