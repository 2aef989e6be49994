"""A stimulus moves the seed's mood, and starts a run if the urge is strong enough and the limits allow it."""

import math
import random
from collections.abc import Collection
from typing import Literal

from sqlalchemy import delete
from sqlmodel import col, select

from gateway.agent.personality.pad import Pad
from gateway.agent.personality.traits import Traits
from gateway.config.posting import PostingSettings
from gateway.config.project import Project, Seed
from gateway.core.clock import UNITS
from gateway.features.cognition import mood
from gateway.features.proactive.posting import writer
from gateway.features.proactive.posting.stimuli import Stimulus
from gateway.features.proactive.posting.tables import Observation
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses

THRESHOLD = 0.55
TICK_THRESHOLD = 0.385

Verdict = Literal["write", "ask first", "pass over"]

_PRIORITY = {"low": 0.1, "normal": 0.3, "high": 0.7, "breaking": 1.0}
_RELEVANCE = {"reply": 0.8, "tip": 0.7, "tick": 0.3}
_RESTED = ((5 * UNITS["m"], 0.0), (30 * UNITS["m"], 0.3), (2 * UNITS["h"], 0.7))

KEPT = 7 * UNITS["d"]
NOVELTY = Pad(arousal=0.02)
SECOND_HAND = 0.3  # news stirs less than being spoken to, and a poll may bring many items

Outcome = Literal["drafting", "too weak", "over the limit", "resting", "paused"]

HOUR = UNITS["h"]
DRAFTS_PER_POST = 3
REST_AFTER = 5
REST = 10 * UNITS["m"]

_DRAFTED = col(Observation.turn).is_not(None)


def urge(stimulus: Stimulus, topics: Collection[str], mood: Pad, traits: Traits, since_draft: float) -> float:
    rested = next((level for seconds, level in _RESTED if since_draft < seconds), 1.0)
    return _clamped(
        0.22 * _PRIORITY[stimulus.priority]
        + 0.24 * _relevance(stimulus, topics)
        + 0.14 * _clamped(0.5 + mood.arousal)
        + 0.10 * _clamped(0.5 + mood.dominance)
        + 0.08 * _clamped(0.5 + mood.valence)
        + 0.08 * traits.extraversion
        + 0.14 * rested
    )


def verdict(stimulus: Stimulus, urge: float, traits: Traits, draw: float) -> Verdict:
    """`draw` is drawn evenly from 0 to 1."""
    if urge >= (TICK_THRESHOLD if stimulus.kind == "tick" else THRESHOLD):
        return "write"
    chance = 0.2 + 0.15 * traits.extraversion + 0.05 * traits.openness
    return "ask first" if stimulus.kind == "reply" and draw < chance else "pass over"


def _relevance(stimulus: Stimulus, topics: Collection[str]) -> float:
    if stimulus.kind != "feed":
        return _RELEVANCE[stimulus.kind]
    return 1.0 if stimulus.category in topics else 0.4


def _clamped(value: float) -> float:
    return min(1.0, max(0.0, value))


def observe(tx: Tx, project: Project, seed: Seed, stimulus: Stimulus) -> Outcome | None:
    """Returns None if it has been observed before."""
    posting, traits = seed.settings.posting, seed.character.traits
    if not posting or tx.get(Observation, seed=seed.id, event=stimulus.event):
        return None
    feeling = mood.nudge(tx, seed, mood_change(stimulus, traits))
    strength = urge(stimulus, posting.topics, feeling.pad, traits, since_draft(tx, seed.id))
    decided = verdict(stimulus, strength, traits, random_draw(seed.id, stimulus.event))
    outcome = _hindrance(tx, project, seed.id, posting) or ("too weak" if decided == "pass over" else "drafting")
    turn = None
    if outcome == "drafting":
        turn = writer.start(tx, project, seed, posting, stimulus, ask_first=decided == "ask first")
    _forget_old(tx, seed.id)
    about = {"kind": stimulus.kind, "person": stimulus.sender and stimulus.sender.id, "urge": strength}
    tx.insert(Observation, seed=seed.id, event=stimulus.event, at=tx.now, outcome=outcome, turn=turn, **about)
    return outcome


def mood_change(stimulus: Stimulus, traits: Traits) -> Pad:
    """Anything new rouses a little. Good news also lifts the mood, and bad news lowers it."""
    from gateway.agent.personality import lexicon

    return NOVELTY.plus(lexicon.read(stimulus.gist).stir(traits), SECOND_HAND) if stimulus.text else NOVELTY


def random_draw(seed: str, event: str) -> float:
    """A random number from 0 to 1, which is the same if the transaction runs again."""
    return random.Random(f"{seed} {event}").random()


def _hindrance(tx: Tx, project: Project, seed: str, posting: PostingSettings) -> Outcome | None:
    if pauses.is_paused(tx, seed):  # or the resume would bring a burst of old news
        return "paused"
    if posts_used_up(tx, project, seed, posting) or drafts_used_up(tx, seed, posting):
        return "over the limit"
    return "resting" if is_resting(tx, seed) else None


def _forget_old(tx: Tx, seed: str) -> None:
    """A draft may wait for reviewers longer than this, and has to count when it is posted."""
    when, ended = col(Observation.at), col(Observation.ended_at)
    over = col(Observation.turn).is_(None) | (ended < tx.now - KEPT)
    tx.connection.execute(delete(Observation).where(col(Observation.seed) == seed, when < tx.now - KEPT, over))


def discard_drafts(tx: Tx) -> None:
    tx.update(Observation, {"outcome": "drafting"}, outcome="discarded", ended_at=tx.now)


def posts_used_up(tx: Tx, project: Project, seed: str, posting: PostingSettings) -> str | None:
    """Every limit here is counted in the database, and so holds across processes."""
    recent = (Observation.outcome == "posted", col(Observation.ended_at) > tx.now - HOUR)
    if tx.count(Observation, *recent, Observation.seed == seed) >= posting.max_per_hour:
        return f"The seed has used its limit of posts, which is {posting.max_per_hour} an hour."
    if tx.count(Observation, *recent) >= (most := project.settings.posting.max_per_hour):
        return f"The gateway has used its limit of posts, which is {most} an hour."
    return None


def drafts_used_up(tx: Tx, seed: str, posting: PostingSettings) -> bool:
    """Drafts that are never posted still cost money, and the reviewers' time."""
    drafts = tx.count(Observation, Observation.seed == seed, _DRAFTED, col(Observation.at) > tx.now - HOUR)
    return drafts >= DRAFTS_PER_POST * posting.max_per_hour


def is_resting(tx: Tx, seed: str) -> bool:
    """Whether its last few drafts all failed, the last of them just now."""
    ended = select(Observation).where(Observation.seed == seed, col(Observation.ended_at).is_not(None))
    last = tx.rows(Observation, ended.order_by(col(Observation.ended_at).desc()).limit(REST_AFTER))
    return [row.outcome for row in last] == ["failed"] * REST_AFTER and tx.now < (last[0].ended_at or 0) + REST


def since_draft(tx: Tx, seed: str) -> float:
    newest = select(Observation.at).where(Observation.seed == seed, _DRAFTED).order_by(col(Observation.at).desc())
    return next((tx.now - at for at in tx.values(newest.limit(1))), math.inf)


def join(tx: Tx, seed: str) -> None:
    """Note when a gateway first ran this seed with `posting`, which is when its quarantine begins."""
    if tx.recall(_joined(seed)) is None or since_joining(tx, seed) < 0:  # the clock may have been ahead
        tx.remember(_joined(seed), str(tx.now))


def since_joining(tx: Tx, seed: str) -> float:
    return tx.now - float(tx.recall(_joined(seed)) or tx.now)


def _joined(seed: str) -> str:
    return f"posting since {seed}"
