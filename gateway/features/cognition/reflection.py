"""After a turn: score the message, move the mood, and start the metaprompts of any new events."""

import asyncio
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, ConfigDict, JsonValue, RootModel

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Turn
from gateway.agent.personality.sentiment import Event, Reading, Sentiment, Trend
from gateway.core.settings import lower
from gateway.features.cognition import mood
from gateway.features.cognition.learning import is_person
from gateway.features.cognition.tables import Imprint, Rapport
from gateway.features.usage.models import ask
from gateway.runtime.context import TurnContext
from gateway.security.guardrails.verdicts import UnreadableVerdict, ask_for
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Conversation, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)

SCORING = (
    "Rate the sentiment of a message, as "
    '{"score": from -1 (hostile or upset) to 1 (delighted), "intensity": from 0 (flat) to 1 (vehement)}'
)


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
RECENT_TURNS = 3
LONGEST_LINE = 1000


class _Rating(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    score: float
    intensity: float


async def reflect(ctx: TurnContext, turn: Turn) -> None:
    sentiment = ctx.seed.settings.cognition.sentiment
    if not (sentiment and is_person(ctx.requester) and is_own_words(turn)):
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
        rating = await ask_for(_Rating, rater, SCORING, {"message": turn.request[:LONGEST_LINE]})
        reading = replace(reading, score=min(1, max(-1, rating.score)), intensity=min(1, max(0, rating.intensity)))
    except (ModelDown, UnreadableVerdict):
        log.warning("The model gave no sentiment for the turn %s, so the lexicon's stands.", turn.id)
    await _take_in(ctx, turn, sentiment, reading)


async def _take_in(ctx: TurnContext, turn: Turn, sentiment: Sentiment, reading: Reading) -> None:
    events = await ctx.store.write(_track, ctx, turn, sentiment, reading)
    if wanted := [event for event in events if event in ctx.seed.settings.cognition.metaprompts]:
        ctx.spawn(run_metaprompts(ctx, turn, wanted))


def _track(tx: Tx, ctx: TurnContext, turn: Turn, sentiment: Sentiment, reading: Reading) -> list[Event]:
    """Returns the events that are new. One that goes on from turn to turn costs only one model call."""
    if is_forgotten(tx, ctx):
        return []
    conversation, person = ctx.conversation, ctx.requester.id
    rapport = tx.get(Rapport, conversation=conversation, person=person)
    before = rapport.trend if rapport else Trend()
    trend = before.after(reading, failures(turn), sentiment)
    if not tx.update(Rapport, {"conversation": conversation, "person": person}, trend=trend, updated_at=tx.now):
        tx.insert(Rapport, conversation=conversation, person=person, trend=trend, updated_at=tx.now)
    if trend.level != "between":
        mood.nudge(tx, ctx.seed, reading.stir(ctx.seed.character.traits), conversation)
    return [event for event in trend.events if event not in before.events]


async def run_metaprompts(ctx: TurnContext, turn: Turn, events: Sequence[Event]) -> None:
    """Model calls that reconsider the tone, and cannot touch a trait. Each sees what the last one changed."""
    store, adviser = ctx.store, partial(ask, ctx, "metaprompt")
    choices = {"manners": ctx.seed.character.manners, "skills": SKILLS, "complexities": COMPLEXITIES}
    listed = {name: ", ".join(values) for name, values in choices.items()}
    for event in events:
        task = _INSTRUCTIONS.format(situation=_SITUATIONS[event], **listed)
        try:
            advice = await ask_for(_Advice, adviser, task, await store.read(_state, ctx, turn))
        except (ModelDown, UnreadableVerdict) as error:
            log.warning("The metaprompt %s failed, so the tone stays as it is. %s", event, error)
            return
        await store.write(_apply, ctx, event, ctx.secrets.mask_all(advice.root))


def _state(tx: Tx, ctx: TurnContext, turn: Turn) -> dict[str, object]:
    conversation, person = ctx.conversation, ctx.requester.id
    rapport = tx.get(Rapport, conversation=conversation, person=person)
    return {
        "mood": mood.manner(tx, ctx.seed, conversation),
        "feeling": mood.current(tx, ctx.seed, conversation).label,
        "userSkillLevel": rapport and rapport.skill,
        "taskComplexity": rapport and rapport.complexity,
        "imprints": {each.key: each.value for each in tx.find(Imprint, conversation=conversation, person=person)},
        "messages": recent(tx, ctx, turn),
    }


def _apply(tx: Tx, ctx: TurnContext, event: Event, advice: Mapping[str, object]) -> None:
    """Whatever in it is unknown or misshapen is dropped, and the rest still counts."""
    theirs = {"conversation": ctx.conversation, "person": ctx.requester.id}
    # With no rapport, the person has been erased while the model was thinking.
    if is_forgotten(tx, ctx) or not tx.update(Rapport, theirs, updated_at=tx.now):
        return
    if manner := _one_of(ctx.seed.character.manners, advice.get("updatedGmiMood")):
        mood.adopt(tx, ctx.seed, ctx.conversation, manner)
    if skill := _one_of(SKILLS, advice.get("updatedUserSkillLevel")):
        tx.update(Rapport, theirs, skill=skill)
    if complexity := _one_of(COMPLEXITIES, advice.get("updatedTaskComplexity")):
        tx.update(Rapport, theirs, complexity=complexity)
    _keep(tx, ctx, _imprints(advice.get("newMemoryImprints")))
    record(tx, "metaprompt", ctx.seed.id, ctx.requester.id, turn=ctx.turn, id=f"gmi_{event}", mood=manner)


def _one_of(choices: Collection[str], written: object) -> str | None:
    return next((choice for choice in choices if choice == lower(written)), None)


def _imprints(written: object) -> dict[str, str]:
    imprints = {}
    for each in written[:MOST_IMPRINTS] if isinstance(written, list) else ():
        match each:
            case {"key": str(key), "value": str() | int() | float() as value} if key.strip():
                imprints[key.strip()[:LONGEST_KEY]] = str(value)[:LONGEST_VALUE]
    return imprints


def _keep(tx: Tx, ctx: TurnContext, imprints: Mapping[str, str]) -> None:
    """They take the place of those with the same key, and then of the oldest."""
    conversation, person = ctx.conversation, ctx.requester.id
    held = [each.key for each in tx.find(Imprint, "-created_at key", conversation=conversation, person=person)]
    kept = [key for key in held if key not in imprints][: MOST_IMPRINTS - len(imprints)]
    tx.delete(Imprint, conversation=conversation, person=person, key=tuple(key for key in held if key not in kept))
    for key, value in imprints.items():
        tx.insert(Imprint, conversation=conversation, person=person, key=key, value=value, created_at=tx.now)


def is_own_words(turn: Turn) -> bool:
    """Whether the request is the requester's own, and passed the screens unflagged."""
    asked = [item for item in turn.items if item.author == turn.requester]
    return bool(asked) and not (asked[-1].untrusted or turn.suspicious)


def failures(turn: Turn) -> list[bool]:
    """For each call and for the answer, whether it failed. A refusal or a denial is no failure."""
    results = (str(message["content"]) for message in turn.messages("tool"))
    return [*(result.startswith(("Error:", "Outcome unknown:")) for result in results), False]


def is_forgotten(tx: Tx, ctx: TurnContext) -> bool:
    """Whether `/new` or an erasure has come since the turn began."""
    talk, row = tx.get(Conversation, id=ctx.conversation), tx.get(TurnRow, id=ctx.turn)
    return bool(talk and row.position <= talk.cleared) if row else bool(ctx.turn)


def recent(tx: Tx, ctx: TurnContext, latest: Turn) -> list[dict[str, str]]:
    """The requester's last few messages, with each reply that rests on nobody else's words and nothing untrusted."""
    talk = tx.get(Conversation, id=ctx.conversation)
    person, ended = ctx.requester.id, TurnStatus.ENDED
    rows = tx.find(TurnRow, "-position", RECENT_TURNS, conversation=ctx.conversation, person=person, status=ended)
    earlier = [row.turn for row in reversed(rows) if talk and row.position > talk.cleared and row.id != latest.id]
    alone = all(each.id == person for each in latest.speakers)  # a turn that has ended no longer says whom it heard
    lines = []
    for turn in filter(is_own_words, (*earlier, latest)):
        lines.append({"person": turn.request[:LONGEST_LINE]})
        if turn.answer and not turn.untrusted and alone:
            lines.append({"assistant": without_reasoning(turn.answer)[:LONGEST_LINE]})
    return lines
