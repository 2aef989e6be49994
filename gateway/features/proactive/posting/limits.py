"""How often seeds may draft and post. All of it is counted in the database, and so holds across processes."""

import math

from sqlmodel import col, select

from gateway.config.posting import PostingSettings
from gateway.config.project import Project
from gateway.core.clock import UNITS
from gateway.features.proactive.posting.tables import Observation
from gateway.storage.db.transaction import Tx

HOUR = UNITS["h"]
DRAFTS_PER_POST = 3
REST_AFTER = 5
REST = 10 * UNITS["m"]

_DRAFTED = col(Observation.turn).is_not(None)


def posts_used_up(tx: Tx, project: Project, seed: str, posting: PostingSettings) -> str | None:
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
