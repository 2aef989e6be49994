"""Usage and budgets."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "usage",
        _serial_key(),
        *_spending(),
        *_required(sa.String(), "turn", "finish_reason"),
        *_required(sa.Float(), "started_at", "seconds"),
    )
    op.create_index("ix_usage_turn", "usage", ["turn"])
    op.create_index("ix_usage_started_at", "usage", ["started_at"])
    op.create_table("usage_days", _serial_key(), *_spending())
    op.create_index("usage_days_by_spender", "usage_days", ["day", "person", "seed"])
    op.create_table(
        "reservations",
        sa.Column("id", sa.String(), primary_key=True),
        *_required(sa.String(), "seed", "tenant", "person", "owner"),
        *_required(sa.BigInteger(), "tokens"),
        *_required(sa.Float(), "usd", "expires_at"),
    )
    op.create_table(
        "recent_messages",
        _serial_key(),
        *_required(sa.String(), "seed", "tenant", "person"),
        *_required(sa.Float(), "sent_at"),
        *_required(sa.Boolean(), "refused"),
    )
    op.create_index("ix_recent_messages_sent_at", "recent_messages", ["sent_at"])


def _serial_key() -> sa.Column[int]:
    return sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True)


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _spending() -> list[sa.Column[Any]]:
    return [
        *_required(sa.String(), "seed", "tenant", "person", "day", "model", "role"),
        *_required(sa.Integer(), "calls", "failed_calls", "unpriced_calls"),
        *_required(sa.BigInteger(), "prompt_tokens", "cached_tokens", "completion_tokens"),
        *_required(sa.Float(), "cost_usd"),
    ]
