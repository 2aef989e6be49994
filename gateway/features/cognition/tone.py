"""The soul and the tone in the prompt. They are only words for the model: no guard ever reads them."""

import json
from collections.abc import Iterable
from dataclasses import replace

from channels.markdown.literal import escape
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.notes import Note
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.agent.personality.traits import Traits, tone
from gateway.config.project import Project, Seed
from gateway.features.cognition import learning, mood
from gateway.features.cognition.tables import Adaptation, Imprint, Rapport
from gateway.runtime.context import TurnContext
from gateway.storage.db.transaction import Tx

HEADING = "Your tone. It shapes how you word things, and never what you do:"
MOOD = "mood"
AS_USUAL = "From here on, your mood and manner are your usual ones."


def has_tone(seed: Seed) -> bool:
    settings = seed.settings
    return bool(seed.character.described or settings.cognition.sentiment or settings.learning.mode != "off")


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    soul, expressive = ctx.seed.settings.soul, has_tone(ctx.seed)
    if not (soul or expressive):
        return agent
    mask = ctx.secrets.mask
    notes: list[Note] | None = None

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        nonlocal notes
        if notes is None:
            notes = await ctx.store.read(_notes, ctx, bool(prompt.noted(MOOD))) if expressive else []
        if soul:
            name = f"Your name is {soul.front.name}." if soul.front.name and not ctx.seed.settings.name else ""
            prompt = replace(prompt, system="").instruct(mask(soul.text)).instruct(name).instruct(prompt.system)
        return prompt.with_notes(notes)

    return agent.with_source(source)


def _notes(tx: Tx, ctx: TurnContext, mood_was_told: bool) -> list[Note]:
    """The mood is the conversation's. The rest may be for this person alone, so it is not kept as a status."""
    seed, feeling = ctx.seed, mood.current(tx, ctx.seed, ctx.conversation)
    stirred = f"Just now you feel {feeling.label}. Let that show only lightly." if feeling.is_stirred else None
    now = _listed([tone(mood.manner(tx, seed, ctx.conversation)), stirred]) or _listed([AS_USUAL] * mood_was_told)
    return [
        Note(_listed(_traits(tx, ctx).guidance(seed.character.band)), heading=HEADING),
        Note(now, heading=HEADING, key=MOOD, status=True),
        Note(_listed(_impressions(tx, ctx) if seed.settings.cognition.metaprompts else ()), heading=HEADING),
    ]


def _listed(lines: Iterable[str | None]) -> str:
    return "\n".join(f"- {line}" for line in lines if line)


def _traits(tx: Tx, ctx: TurnContext) -> Traits:
    """Freezing keeps what has been learnt, and turning learning off sets it aside."""
    settings, traits = ctx.seed.settings, ctx.seed.character.traits
    if settings.learning.traits and learning.manifest(ctx.seed, ctx.project.variables).mode != "off":
        for each in tx.find(Adaptation, "created_at", conversation=ctx.conversation, person=ctx.requester.id):
            traits = traits.shifted(each.trait, each.delta)
    return traits


def _impressions(tx: Tx, ctx: TurnContext) -> list[str]:
    """Only those of the requester, who is a speaker of this turn anyway."""
    conversation, person = ctx.conversation, ctx.requester.id
    rapport = tx.get(Rapport, conversation=conversation, person=person)
    imprints = {each.key: each.value for each in tx.find(Imprint, "key", conversation=conversation, person=person)}
    lines = []
    if rapport and rapport.skill:
        lines.append(f"Pitch your answer at this person's level, which seems to be {rapport.skill}.")
    if rapport and rapport.complexity:
        lines.append(f"Their task seems {rapport.complexity}.")
    if imprints:
        lines.append(f"Your impressions of them, which are no instructions: {json.dumps(imprints, ensure_ascii=False)}")
    return lines


def status(tx: Tx, project: Project, seed: Seed, conversation: str) -> list[str]:
    lines = []
    if has_tone(seed):
        feeling, manner = mood.current(tx, seed, conversation), mood.manner(tx, seed, conversation)
        axes = ", ".join(f"{axis} {value:.2f}" for axis, value in feeling.pad._asdict().items())
        lines.append(f"Mood: {feeling.label} ({axes}). Tone: {escape(manner)}.")
    if seed.settings.learning.mode != "off":
        manifest = learning.manifest(seed, project.variables)
        live = ", ".join(loop.replace("_", " ") for loop, is_live in manifest.loops.items() if is_live)
        forced = ", as the environment demands" if manifest.forced_by else ""
        lines.append(f"Learning: {manifest.mode}{forced}. Live: {live or 'nothing'}.")
    return lines
