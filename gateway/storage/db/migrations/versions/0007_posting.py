"""Feeds, ticks and what seeds made of them."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "watches",
        sa.Column("seed", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("pace", sa.String(), nullable=False),
        sa.Column("due_at", sa.Float(), nullable=False),
        sa.Column("owner", sa.String()),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("seen", sa.Text()),
        sa.Column("etag", sa.String()),
        sa.Column("modified", sa.String()),
        sa.Column("digest", sa.String()),
        sa.Column("polled_at", sa.Float()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.String()),
        sa.PrimaryKeyConstraint("seed", "key"),
    )
    op.create_index("ix_watches_due_at", "watches", ["due_at"])
    op.create_table(
        "observations",
        sa.Column("seed", sa.String(), nullable=False),
        sa.Column("event", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("person", sa.String()),
        sa.Column("at", sa.Float(), nullable=False),
        sa.Column("urge", sa.Float(), nullable=False),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("turn", sa.String()),
        sa.Column("ended_at", sa.Float()),
        sa.PrimaryKeyConstraint("seed", "event"),
    )
    op.create_index("observations_in_order", "observations", ["seed", "at"])
    op.create_index("observations_ended", "observations", ["outcome", "ended_at"])
    op.create_index("ix_observations_person", "observations", ["person"])
    op.create_index("ix_observations_turn", "observations", ["turn"])
