"""The state of each account: its connection, and whether what it sends arrives."""

from collections.abc import Iterator

from sqlalchemy import func, select
from sqlmodel import col

from gateway.config.project import Project
from gateway.core.text import ellipsized
from gateway.ops.health.state import ACCOUNT, Health
from gateway.pipeline.accounts.states import held_accounts
from gateway.storage.db.tables import AccountState, Delivery, Level, OutboundMessage
from gateway.storage.db.transaction import Tx
from gateway.storage.telemetry.health import LONGEST_CAUSE

_POST = OutboundMessage
_FAILING = (
    select(col(_POST.account), func.min(_POST.id))
    .where(col(_POST.status) == Delivery.DUE, col(_POST.error).is_not(None))
    .group_by(col(_POST.account))
)
_LOST = (
    select(col(_POST.account), func.count(), func.max(_POST.id))
    .where(col(_POST.status) == Delivery.FAILED, ~col(_POST.draft))
    .group_by(col(_POST.account))
)


def states(tx: Tx, project: Project) -> Iterator[Health]:
    """An account that has left the config is not among them, though its posts may still be undelivered."""
    held = held_accounts(tx)
    failing = dict(tx.connection.execute(_FAILING).all())
    lost = {account: (count, id) for account, count, id in tx.connection.execute(_LOST)}
    for name in project.accounts:
        if not (row := held.get(name)):
            yield Health(ACCOUNT, name, Level.IDLE, "off")
        elif row.state != "connected":
            yield _unconnected(row)
        elif name in failing:
            yield _failing(tx.one(OutboundMessage, id=failing[name]))
        elif name in lost:
            yield _with_lost_posts(lost[name][0], tx.one(OutboundMessage, id=lost[name][1]))
        else:
            yield Health(ACCOUNT, name, Level.OK, row.state)


def _unconnected(row: AccountState) -> Health:
    fix = {
        "down": "It is being reconnected. If that goes on, check the network and any proxy, and run `seedgate doctor`.",
        "stopped": f"Correct `accounts.{row.name}` in gateway.yaml, and restart the gateway.",
    }.get(row.state, "")
    return Health(ACCOUNT, row.name, Level.FAILING if fix else Level.IDLE, row.state, _sentence(row.detail), fix)


def _failing(post: OutboundMessage) -> Health:
    cause = _sentence(f"It is connected, but cannot post: {post.error}")
    fix = "Posts are kept, and tried again for a day. Check the platform's status, and run `seedgate doctor`."
    return Health(ACCOUNT, post.account, Level.FAILING, "failing", cause, fix, post.due_since)


def _with_lost_posts(count: int, last: OutboundMessage) -> Health:
    which = "A post was not delivered" if count == 1 else f"{count:,} posts were not delivered. The last"
    fix = "Remove the cause, then run `seedgate outbox retry`. `seedgate outbox discard` gives up on them."
    return Health(ACCOUNT, last.account, Level.WARNING, "warning", _sentence(f"{which}: {last.error}"), fix)


def _sentence(text: str) -> str:
    return text and ellipsized(f"{' '.join(text.split()).rstrip('.')}.", LONGEST_CAUSE)
