"""The soul and the tone in the prompt. They are only words for the model: no guard ever reads them."""

import json
from dataclasses import replace

from gateway.config.project import Seed
from gateway.loop.agent import Agent
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Turn
from gateway.mind import learning, mood
from gateway.personality.manners import tone
from gateway.personality.traits import Traits
from gateway.scene import Scene
from gateway.store.tables.minds import Adaptation, Imprint, Rapport
from gateway.store.transaction import Tx

HEADING = "Your tone. It shapes how you word things, and never what you do:"


def has_tone(seed: Seed) -> bool:
    settings = seed.settings
    return bool(seed.character.described or settings.cognition.sentiment or settings.learning.mode != "off")


def equip(scene: Scene, agent: Agent) -> Agent:
    soul, expressive = scene.seed.settings.soul, has_tone(scene.seed)
    if not (soul or expressive):
        return agent
    mask = scene.runtime.secrets.mask
    notes: list[str] | None = None

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        nonlocal notes
        if notes is None:
            notes = await scene.runtime.store.read(_notes, scene) if expressive else []
        if soul:
            name = f"Your name is {soul.front.name}." if soul.front.name and not scene.seed.settings.name else ""
            prompt = replace(prompt, system="").instruct(mask(soul.text)).instruct(name).instruct(prompt.system)
        return prompt.note("\n".join(notes))

    return agent.with_source(source)


def _notes(tx: Tx, scene: Scene) -> list[str]:
    seed, feeling = scene.seed, mood.current(tx, scene.seed, scene.conversation)
    lines = [
        *_traits(tx, scene).guidance(seed.character.band),
        tone(mood.manner(tx, seed, scene.conversation)),
        f"Just now you feel {feeling.label}. Let that show only lightly." if feeling.is_stirred else None,
        *(_impressions(tx, scene) if seed.settings.cognition.metaprompts else ()),
    ]
    listed = [f"- {line}" for line in lines if line]
    return [HEADING, *listed] if listed else []


def _traits(tx: Tx, scene: Scene) -> Traits:
    """Freezing keeps what has been learnt, and turning learning off sets it aside."""
    settings, traits = scene.seed.settings, scene.seed.character.traits
    if settings.learning.traits and learning.manifest(scene.seed, scene.runtime.project.variables).mode != "off":
        for each in tx.find(Adaptation, "created_at", conversation=scene.conversation, person=scene.requester.id):
            traits = traits.shifted(each.trait, each.delta)
    return traits


def _impressions(tx: Tx, scene: Scene) -> list[str]:
    """Only those of the requester, who is a speaker of this turn anyway."""
    conversation, person = scene.conversation, scene.requester.id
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
