"""Pausing a seed. The queue does the rest: its queries see the row, in every process."""

from collections.abc import Callable, Iterable

from sqlalchemy import bindparam
from sqlmodel import col, select

from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Conversation, TurnRow, TurnStatus
from gateway.storage.db.tables.pauses import Pause
from gateway.storage.db.transaction import StopAsked, TurnQueued, Tx

_HELD = (
    select(TurnRow.conversation)
    .join(Conversation, col(Conversation.id) == TurnRow.conversation)
    .where(TurnRow.status == TurnStatus.HELD, Conversation.seed == bindparam("seed"))
    .distinct()
)


def paused(tx: Tx) -> dict[str, Pause]:
    """By seed."""
    return {row.seed: row for row in tx.find(Pause, "seed")}


def is_paused(tx: Tx, seed: str) -> bool:
    return tx.get(Pause, seed=seed) is not None


def pause(tx: Tx, seed: str, by: str) -> bool:
    """False if it was paused already. Once this commits, no turn of the seed starts, and no tool."""
    if is_paused(tx, seed):
        return False
    tx.insert(Pause, seed=seed, paused_by=by, paused_at=tx.now)
    record(tx, "seed.paused", seed, by)
    tx.signals.append(StopAsked())
    return True


def resume(tx: Tx, seed: str, by: str, hooks: Iterable[Callable[[Tx, str], None]]) -> int | None:
    """Returns how many turns were held and now run, or None if it was not paused."""
    if not tx.delete(Pause, seed=seed):
        return None
    freed = 0
    for conversation in tx.values(_HELD, seed=seed):
        freed += tx.update(TurnRow, {"status": TurnStatus.HELD, "conversation": conversation}, status=TurnStatus.QUEUED)
        tx.signals.append(TurnQueued(conversation))
    for hook in hooks:
        hook(tx, seed)
    record(tx, "seed.resumed", seed, by, turns=freed)
    return freed
