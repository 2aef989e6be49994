"""A stimulus moves the seed's mood, and if the urge is strong enough, starts a run."""

import random
from typing import Literal

from sqlalchemy import delete
from sqlmodel import col

from gateway.basics.clock import UNITS
from gateway.config.posting import PostingSettings
from gateway.config.project import Project, Seed
from gateway.mind import mood
from gateway.personality.pad import Pad
from gateway.personality.traits import Traits
from gateway.posting import limits, writer
from gateway.posting.stimuli import Stimulus
from gateway.posting.urge import urge, verdict
from gateway.store.tables.posting import Observation
from gateway.store.transaction import Tx
from gateway.work import pauses

KEPT = 7 * UNITS["d"]
NOVELTY = Pad(arousal=0.02)
SECOND_HAND = 0.3  # news stirs less than being spoken to, and a poll may bring many items

Outcome = Literal["drafting", "too weak", "over the limit", "resting", "paused"]


def observe(tx: Tx, project: Project, seed: Seed, stimulus: Stimulus) -> Outcome | None:
    """Returns None if it has been observed before."""
    posting, traits = seed.settings.posting, seed.character.traits
    if not posting or tx.get(Observation, seed=seed.id, event=stimulus.event):
        return None
    feeling = mood.nudge(tx, seed, stir(stimulus, traits))
    strength = urge(stimulus, posting.topics, feeling.pad, traits, limits.since_draft(tx, seed.id))
    decided = verdict(stimulus, strength, traits, luck(seed.id, stimulus.event))
    outcome = _hindrance(tx, project, seed.id, posting) or ("too weak" if decided == "pass over" else "drafting")
    turn = None
    if outcome == "drafting":
        turn = writer.start(tx, project, seed, posting, stimulus, ask_first=decided == "ask first")
    _forget_old(tx, seed.id)
    about = {"kind": stimulus.kind, "person": stimulus.sender and stimulus.sender.id, "urge": strength}
    tx.insert(Observation, seed=seed.id, event=stimulus.event, at=tx.now, outcome=outcome, turn=turn, **about)
    return outcome


def stir(stimulus: Stimulus, traits: Traits) -> Pad:
    """Anything new rouses a little. Good news also lifts the mood, and bad news lowers it."""
    from gateway.personality import lexicon

    return NOVELTY.plus(lexicon.read(stimulus.gist).stir(traits), SECOND_HAND) if stimulus.text else NOVELTY


def luck(seed: str, event: str) -> float:
    """A random number from 0 to 1, which is the same if the transaction runs again."""
    return random.Random(f"{seed} {event}").random()


def _hindrance(tx: Tx, project: Project, seed: str, posting: PostingSettings) -> Outcome | None:
    if pauses.is_paused(tx, seed):  # or the resume would bring a burst of old news
        return "paused"
    if limits.posts_used_up(tx, project, seed, posting) or limits.drafts_used_up(tx, seed, posting):
        return "over the limit"
    return "resting" if limits.is_resting(tx, seed) else None


def _forget_old(tx: Tx, seed: str) -> None:
    """A draft may wait for reviewers longer than this, and has to count when it is posted."""
    when, ended = col(Observation.at), col(Observation.ended_at)
    over = col(Observation.turn).is_(None) | (ended < tx.now - KEPT)
    tx.connection.execute(delete(Observation).where(col(Observation.seed) == seed, when < tx.now - KEPT, over))
