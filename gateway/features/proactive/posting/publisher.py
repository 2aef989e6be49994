"""The last word on a draft: when it has been written, and again when reviewers have approved it."""

import hmac
import json
import re
from collections.abc import Mapping

from pydantic import JsonValue
from sqlmodel import col, select

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.core.clock import UNITS, format_duration
from gateway.features.proactive.posting import observer, stimuli, writer
from gateway.features.proactive.posting.observer import observe
from gateway.features.proactive.posting.tables import Observation
from gateway.features.proactive.runs.drafts import reason_to_review
from gateway.features.proactive.runs.trigger import Draft, Ending, RunTrigger
from gateway.runtime.context import TurnContext
from gateway.security.guardrails.signed_output import SignedAgentOutput, hash_text
from gateway.storage.db.documents import ProactiveRun
from gateway.storage.db.tables import TurnRow
from gateway.storage.db.transaction import Tx

ALIKE = 0.85
WITHIN = UNITS["d"]
LONGEST_COMPARED = 4000

VERSION = 3  # the reference's 2 leaves the text unsigned
SIGNATURE = "runtimeSignature"
_TYPES = {"feed": "world_feed", "tip": "tip", "tick": "cron_tick", "reply": "agent_reply"}


def repeats(tx: Tx, seed: str, text: str) -> bool:
    """The posts are read from their turns, so that there is no further copy for erasure to find."""
    lately = (Observation.seed == seed, Observation.outcome == "posted", col(Observation.ended_at) > tx.now - WITHIN)
    rows = tx.rows(TurnRow, select(TurnRow).where(col(TurnRow.id).in_(select(Observation.turn).where(*lately))))
    return any(similarity(text, row.turn.answer or "") >= ALIKE for row in rows if row.turn.items)


def similarity(one: str, other: str) -> float:
    """The share of three-letter runs that both have. Letter case, punctuation and spacing do not count."""
    ours, theirs = _trigrams(one), _trigrams(other)
    return len(ours & theirs) / len(ours | theirs)


def _trigrams(text: str) -> set[str]:
    text = text[:LONGEST_COMPARED]
    words = " ".join(re.findall(r"\w+", text.casefold())) or text
    return {words[start : start + 3] for start in range(max(1, len(words) - 2))}


class Publisher(RunTrigger):
    async def apply(self, ctx: TurnContext, run: ProactiveRun, agent: Agent) -> Agent:
        return await writer.apply(ctx, run, agent)

    def objection(self, tx: Tx, project: Project, draft: Draft) -> str | None:
        seed = project.seeds.get(draft.turn.seed)
        if not (seed and (posting := seed.settings.posting) and set(draft.run.to) <= set(map(str, posting.to))):
            return "The seed no longer posts there."
        if not draft.edited and (flaw := writer.flaw(draft.text)):
            return flaw
        if used_up := observer.posts_used_up(tx, project, seed.id, posting):
            return used_up
        if repeats(tx, seed.id, draft.text):
            return "The seed has posted much the same within a day."
        return None

    def review(self, tx: Tx, project: Project, draft: Draft) -> str | None:
        seed = project.seeds[draft.turn.seed]
        if not (posting := seed.settings.posting):
            return None
        if (quarantine := posting.quarantine) and observer.since_joining(tx, seed.id) < quarantine:
            return f"The assistant is new here: every post of its first {format_duration(quarantine)} is reviewed."
        return reason_to_review(draft, posting.approve, f"assistant {seed.name}")

    def manifest(self, ctx: TurnContext, draft: Draft, signed: SignedAgentOutput) -> JsonValue:
        return sign(draft, signed, ctx.output_secret)

    def posted(self, tx: Tx, project: Project, draft: Draft, manifest: JsonValue) -> None:
        turn, depth = draft.turn, writer.Notes.model_validate(draft.run.notes).depth + 1
        _close(tx, turn, "posted")  # before others look at the gateway's limit
        for seed in project.seeds.values() if depth <= project.settings.posting.max_depth else ():
            if seed.settings.posting and turn.seed in seed.settings.posting.answers:
                observe(tx, project, seed, stimuli.post_of(turn.seed, turn.id, draft.text, depth))

    def ended(self, tx: Tx, project: Project, run: ProactiveRun, turn: Turn, ending: Ending) -> None:
        _close(tx, turn, ending)


def _close(tx: Tx, turn: Turn, ending: Ending) -> None:
    tx.update(Observation, {"turn": turn.id}, outcome=ending, ended_at=tx.now)


def sign(draft: Draft, signed: SignedAgentOutput, secret: str) -> dict[str, JsonValue]:
    """A post's manifest: what moved the seed, how the post came about, and a signature over both and its text.

    The text is signed but left out, since the manifest goes where nothing can be erased.
    """
    turn, notes, steps = draft.turn, writer.Notes.model_validate(draft.run.notes), signed.intent_chain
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
