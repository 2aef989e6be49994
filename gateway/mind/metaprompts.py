"""A model call in the background, which reconsiders the seed's tone after an event. It cannot touch a trait."""

import logging
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from pydantic import JsonValue, RootModel

from gateway.audit.chain import record
from gateway.basics.settings import lower
from gateway.inference.asking import ask
from gateway.loop.agent import ModelDown
from gateway.loop.turn import Turn
from gateway.mind import exchanges, mood
from gateway.personality.sentiment import Event
from gateway.scene import Scene
from gateway.screening.verdicts import UnreadableVerdict, ask_for
from gateway.store.tables.minds import Imprint, Rapport
from gateway.store.transaction import Tx

log = logging.getLogger(__name__)

SKILLS = ("novice", "beginner", "intermediate", "advanced", "expert")
COMPLEXITIES = ("simple", "moderate", "complex")
MOST_IMPRINTS, LONGEST_KEY, LONGEST_VALUE = 8, 40, 200

_Advice = RootModel[dict[str, JsonValue]]

_SITUATIONS = {
    Event.USER_FRUSTRATED: "The person seems frustrated. Work out why, and what tone would win them back.",
    Event.USER_CONFUSED: "The person seems confused. Work out what was unclear, and how much they already know.",
    Event.USER_SATISFIED: "The person seems pleased. Work out what went well, so that it can be kept up.",
    Event.ERROR_THRESHOLD_EXCEEDED: "Several tool calls have failed. Work out what tone suits a more careful attempt.",
    Event.LOW_ENGAGEMENT: "The person's messages are short and flat. Work out what tone would draw them in.",
}
_INSTRUCTIONS = """\
You review an assistant's conversation, to adjust its tone. {situation}
You are given its state and the latest messages. In your answer, leave out each key that should not change:
"updatedGmiMood": one of {manners}
"updatedUserSkillLevel": one of {skills}
"updatedTaskComplexity": one of {complexities}
"newMemoryImprints": a few short notes on how to talk with this person, as [{{"key": "…", "value": "…"}}]"""


async def run(scene: Scene, turn: Turn, events: Sequence[Event]) -> None:
    """One after another, so that each sees what the last one changed."""
    store, adviser = scene.runtime.store, partial(ask, scene, "metaprompt")
    choices = {"manners": scene.seed.character.manners, "skills": SKILLS, "complexities": COMPLEXITIES}
    listed = {name: ", ".join(values) for name, values in choices.items()}
    for event in events:
        task = _INSTRUCTIONS.format(situation=_SITUATIONS[event], **listed)
        try:
            advice = await ask_for(_Advice, adviser, task, await store.read(_state, scene, turn))
        except (ModelDown, UnreadableVerdict) as error:
            log.warning("The metaprompt %s failed, so the tone stays as it is. %s", event, error)
            return
        await store.write(_apply, scene, event, scene.runtime.secrets.mask_all(advice.root))


def _state(tx: Tx, scene: Scene, turn: Turn) -> dict[str, object]:
    conversation, person = scene.conversation, scene.requester.id
    rapport = tx.get(Rapport, conversation=conversation, person=person)
    return {
        "mood": mood.manner(tx, scene.seed, conversation),
        "feeling": mood.current(tx, scene.seed, conversation).label,
        "userSkillLevel": rapport and rapport.skill,
        "taskComplexity": rapport and rapport.complexity,
        "imprints": {each.key: each.value for each in tx.find(Imprint, conversation=conversation, person=person)},
        "messages": exchanges.recent(tx, scene, turn),
    }


def _apply(tx: Tx, scene: Scene, event: Event, advice: Mapping[str, object]) -> None:
    """Whatever in it is unknown or misshapen is dropped, and the rest still counts."""
    theirs = {"conversation": scene.conversation, "person": scene.requester.id}
    # With no rapport, the person has been erased while the model was thinking.
    if exchanges.is_forgotten(tx, scene) or not tx.update(Rapport, theirs, updated_at=tx.now):
        return
    if manner := _one_of(scene.seed.character.manners, advice.get("updatedGmiMood")):
        mood.adopt(tx, scene.seed, scene.conversation, manner)
    if skill := _one_of(SKILLS, advice.get("updatedUserSkillLevel")):
        tx.update(Rapport, theirs, skill=skill)
    if complexity := _one_of(COMPLEXITIES, advice.get("updatedTaskComplexity")):
        tx.update(Rapport, theirs, complexity=complexity)
    _keep(tx, scene, _imprints(advice.get("newMemoryImprints")))
    record(tx, "metaprompt", scene.seed.id, scene.requester.id, turn=scene.turn, id=f"gmi_{event}", mood=manner)


def _one_of(choices: Collection[str], written: object) -> str | None:
    return next((choice for choice in choices if choice == lower(written)), None)


def _imprints(written: object) -> dict[str, str]:
    imprints = {}
    for each in written[:MOST_IMPRINTS] if isinstance(written, list) else ():
        match each:
            case {"key": str(key), "value": str() | int() | float() as value} if key.strip():
                imprints[key.strip()[:LONGEST_KEY]] = str(value)[:LONGEST_VALUE]
    return imprints


def _keep(tx: Tx, scene: Scene, imprints: Mapping[str, str]) -> None:
    """They take the place of those with the same key, and then of the oldest."""
    conversation, person = scene.conversation, scene.requester.id
    held = [each.key for each in tx.find(Imprint, "-created_at key", conversation=conversation, person=person)]
    kept = [key for key in held if key not in imprints][: MOST_IMPRINTS - len(imprints)]
    tx.delete(Imprint, conversation=conversation, person=person, key=tuple(key for key in held if key not in kept))
    for key, value in imprints.items():
        tx.insert(Imprint, conversation=conversation, person=person, key=key, value=value, created_at=tx.now)
