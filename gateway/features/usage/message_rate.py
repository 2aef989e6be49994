"""A person's limit on messages a minute."""

from dataclasses import dataclass

from sqlalchemy import delete
from sqlmodel import col

from gateway.config.budgets import PerPerson
from gateway.config.project import Project, Seed
from gateway.core.people import Actor
from gateway.features.usage.caps import caps_on
from gateway.features.usage.tables import RecentMessage
from gateway.storage.db.transaction import Tx, table_of

MINUTE = 60


@dataclass(frozen=True)
class TooFast:
    """A message over a person's rate limit.

    Only the `first` in a minute gets a notice, or a flood would be answered with a flood.
    """

    limit: int
    first: bool


def count_message(
    tx: Tx, project: Project, seed: Seed, tenant: str | None, author: Actor, sent_at: float
) -> TooFast | None:
    """It goes by when the message was sent, so that what is caught up after an outage does not count as one burst."""
    limits = [
        (cap, cap.settings.messages_per_minute)
        for cap in caps_on(project, seed, tenant, author)
        if isinstance(cap.settings, PerPerson) and cap.settings.messages_per_minute
    ]
    if not limits:
        return None
    sent, refused = col(RecentMessage.sent_at), col(RecentMessage.refused)
    tx.connection.execute(delete(RecentMessage).where(sent <= sent_at - MINUTE))
    row = {"seed": seed.id, "tenant": tenant or "", "person": author.id, "sent_at": sent_at}
    for cap, most in limits:
        theirs = (sent < sent_at + MINUTE, *cap.conditions(table_of(RecentMessage)))
        if tx.count(RecentMessage, ~refused, *theirs) < most:
            continue
        if tx.count(RecentMessage, refused, *theirs):
            return TooFast(most, first=False)
        tx.insert(RecentMessage, **row, refused=True)
        return TooFast(most, first=True)
    tx.insert(RecentMessage, **row, refused=False)
    return None
