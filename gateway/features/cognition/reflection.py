"""After a turn: score the message, move the mood, and start the metaprompts of any new events."""

import asyncio
import logging
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, ConfigDict

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.turn import Turn
from gateway.agent.personality.sentiment import Event, Reading, Sentiment, Trend
from gateway.features.cognition import metaprompts, mood
from gateway.features.cognition.learning import is_person
from gateway.features.cognition.tables import Rapport
from gateway.features.usage.models import ask
from gateway.runtime.context import TurnContext
from gateway.security.guardrails.verdicts import UnreadableVerdict, ask_for
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)

SCORING = (
    "Rate the sentiment of a message, as "
    '{"score": from -1 (hostile or upset) to 1 (delighted), "intensity": from 0 (flat) to 1 (vehement)}'
)


class _Rating(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    score: float
    intensity: float


async def reflect(ctx: TurnContext, turn: Turn) -> None:
    sentiment = ctx.seed.settings.cognition.sentiment
    if not (sentiment and is_person(ctx.requester) and metaprompts.is_own_words(turn)):
        return
    reading = await asyncio.to_thread(_by_lexicon, turn.request)
    if sentiment.method == "llm":
        ctx.spawn(_take_in_rated(ctx, turn, sentiment, reading))
    else:
        await _take_in(ctx, turn, sentiment, reading)


def _by_lexicon(message: str) -> Reading:
    from gateway.agent.personality import lexicon

    return lexicon.read(message)


async def _take_in_rated(ctx: TurnContext, turn: Turn, sentiment: Sentiment, reading: Reading) -> None:
    rater = partial(ask, ctx, "sentiment", model=ctx.seed.settings.models.router)
    try:
        rating = await ask_for(_Rating, rater, SCORING, {"message": turn.request[: metaprompts.LONGEST_LINE]})
        reading = replace(reading, score=min(1, max(-1, rating.score)), intensity=min(1, max(0, rating.intensity)))
    except (ModelDown, UnreadableVerdict):
        log.warning("The model gave no sentiment for the turn %s, so the lexicon's stands.", turn.id)
    await _take_in(ctx, turn, sentiment, reading)


async def _take_in(ctx: TurnContext, turn: Turn, sentiment: Sentiment, reading: Reading) -> None:
    events = await ctx.store.write(_track, ctx, turn, sentiment, reading)
    if wanted := [event for event in events if event in ctx.seed.settings.cognition.metaprompts]:
        ctx.spawn(metaprompts.run(ctx, turn, wanted))


def _track(tx: Tx, ctx: TurnContext, turn: Turn, sentiment: Sentiment, reading: Reading) -> list[Event]:
    """Returns the events that are new. One that goes on from turn to turn costs only one model call."""
    if metaprompts.is_forgotten(tx, ctx):
        return []
    conversation, person = ctx.conversation, ctx.requester.id
    rapport = tx.get(Rapport, conversation=conversation, person=person)
    before = rapport.trend if rapport else Trend()
    trend = before.after(reading, metaprompts.failures(turn), sentiment)
    if not tx.update(Rapport, {"conversation": conversation, "person": person}, trend=trend, updated_at=tx.now):
        tx.insert(Rapport, conversation=conversation, person=person, trend=trend, updated_at=tx.now)
    if trend.level != "between":
        mood.nudge(tx, ctx.seed, reading.stir(ctx.seed.character.traits), conversation)
    return [event for event in trend.events if event not in before.events]
