"""After a turn: score the message, move the mood, and start the metaprompts of any new events."""

import asyncio
import logging
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, ConfigDict

from gateway.inference.asking import ask
from gateway.loop.agent import ModelDown
from gateway.loop.turn import Turn
from gateway.mind import exchanges, metaprompts, mood
from gateway.mind.learning import is_person
from gateway.personality.sentiment import Event, Reading, Sentiment, Trend
from gateway.scene import Scene
from gateway.screening.verdicts import UnreadableVerdict, ask_for
from gateway.store.tables.minds import Rapport
from gateway.store.transaction import Tx

log = logging.getLogger(__name__)

SCORING = (
    "Rate the sentiment of a message, as "
    '{"score": from -1 (hostile or upset) to 1 (delighted), "intensity": from 0 (flat) to 1 (vehement)}'
)


class _Rating(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    score: float
    intensity: float


async def reflect(scene: Scene, turn: Turn) -> None:
    sentiment = scene.seed.settings.cognition.sentiment
    if not (sentiment and is_person(scene.requester) and exchanges.is_own_words(turn)):
        return
    reading = await asyncio.to_thread(_by_lexicon, turn.request)
    if sentiment.method == "llm":
        scene.runtime.spawn(_take_in_rated(scene, turn, sentiment, reading))
    else:
        await _take_in(scene, turn, sentiment, reading)


def _by_lexicon(message: str) -> Reading:
    from gateway.personality import lexicon

    return lexicon.read(message)


async def _take_in_rated(scene: Scene, turn: Turn, sentiment: Sentiment, reading: Reading) -> None:
    rater = partial(ask, scene, "sentiment", model=scene.seed.settings.models.router)
    try:
        rating = await ask_for(_Rating, rater, SCORING, {"message": turn.request[: exchanges.LONGEST_LINE]})
        reading = replace(reading, score=min(1, max(-1, rating.score)), intensity=min(1, max(0, rating.intensity)))
    except (ModelDown, UnreadableVerdict):
        log.warning("The model gave no sentiment for the turn %s, so the lexicon's stands.", turn.id)
    await _take_in(scene, turn, sentiment, reading)


async def _take_in(scene: Scene, turn: Turn, sentiment: Sentiment, reading: Reading) -> None:
    events = await scene.runtime.store.write(_track, scene, turn, sentiment, reading)
    if wanted := [event for event in events if event in scene.seed.settings.cognition.metaprompts]:
        scene.runtime.spawn(metaprompts.run(scene, turn, wanted))


def _track(tx: Tx, scene: Scene, turn: Turn, sentiment: Sentiment, reading: Reading) -> list[Event]:
    """Returns the events that are new. One that goes on from turn to turn costs only one model call."""
    if exchanges.is_forgotten(tx, scene):
        return []
    conversation, person = scene.conversation, scene.requester.id
    rapport = tx.get(Rapport, conversation=conversation, person=person)
    before = rapport.trend if rapport else Trend()
    trend = before.after(reading, exchanges.failures(turn), sentiment)
    if not tx.update(Rapport, {"conversation": conversation, "person": person}, trend=trend, updated_at=tx.now):
        tx.insert(Rapport, conversation=conversation, person=person, trend=trend, updated_at=tx.now)
    if trend.level != "between":
        mood.nudge(tx, scene.seed, reading.stir(scene.seed.character.traits), conversation)
    return [event for event in trend.events if event not in before.events]
