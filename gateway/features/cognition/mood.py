"""Stored moods: a seed's own, and one for each conversation that has moved it.

Nothing runs to let a mood fade. Whoever reads it works out the rounds of decay that have passed.
"""

from dataclasses import dataclass, replace

from gateway.agent.personality.pad import Mood, Pad
from gateway.config.project import Seed
from gateway.features.cognition.tables import MoodRow
from gateway.storage.db.transaction import Tx

OWN = ""
ROUND = 300
FORGOTTEN_AFTER = 24 * 3600


@dataclass(frozen=True)
class _State:
    mood: Mood
    decayed_at: float
    manner: str | None = None


def current(tx: Tx, seed: Seed, conversation: str = OWN) -> Mood:
    """A conversation with no mood of its own has the seed's."""
    return _state(tx, seed, conversation).mood


def nudge(tx: Tx, seed: Seed, delta: Pad, conversation: str = OWN) -> Mood:
    state = _state(tx, seed, conversation)
    moved = state.mood.moved(delta)
    _save(tx, seed, conversation, replace(state, mood=moved))
    return moved


def manner(tx: Tx, seed: Seed, conversation: str = OWN) -> str:
    """The named mood. One that an edit has since disallowed gives way to the default."""
    character, adopted = seed.character, _state(tx, seed, conversation).manner
    return adopted if adopted and adopted in character.manners else character.manner


def adopt(tx: Tx, seed: Seed, conversation: str, manner: str) -> None:
    _save(tx, seed, conversation, replace(_state(tx, seed, conversation), manner=manner))


def _state(tx: Tx, seed: Seed, conversation: str) -> _State:
    traits = seed.character.traits
    for row in tx.find(MoodRow, "-conversation", conversation=(conversation, OWN), seed=seed.id):
        if (elapsed := max(0.0, tx.now - row.decayed_at)) < FORGOTTEN_AFTER:
            mood, rounds = Mood(traits, Pad(row.valence, row.arousal, row.dominance), row.ticks), int(elapsed // ROUND)
            for _ in range(rounds):
                mood = mood.decayed()
            return _State(mood, row.decayed_at + rounds * ROUND, row.manner)
    return _State(Mood.at_rest(traits), tx.now)


def _save(tx: Tx, seed: Seed, conversation: str, state: _State) -> None:
    key = {"conversation": conversation, "seed": seed.id}
    values = {"ticks": state.mood.ticks, "manner": state.manner, "decayed_at": state.decayed_at}
    values |= state.mood.pad._asdict()
    if not tx.update(MoodRow, key, **values):
        tx.insert(MoodRow, **key, **values)
