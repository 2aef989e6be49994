"""Schedules, webhooks and their posts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "schedules",
        sa.Column("seed", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("person", sa.String()),
        sa.Column("conversation", sa.String()),
        sa.Column("plan", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Float()),
        sa.Column("wake_at", sa.Float()),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("turn", sa.String()),
        sa.Column("last_at", sa.Float()),
        sa.Column("last_ending", sa.String()),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("seed", "name"),
    )
    op.create_index("ix_schedules_conversation", "schedules", ["conversation"])
    op.create_index("ix_schedules_person", "schedules", ["person"])
    op.create_index("ix_schedules_wake_at", "schedules", ["wake_at"])
    op.create_table(
        "occurrences",
        sa.Column("seed", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("due_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("seed", "name", "due_at"),
    )
    op.create_table(
        "hook_deliveries",
        sa.Column("seed", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("seed", "name", "key"),
    )
    op.create_index("hook_deliveries_in_order", "hook_deliveries", ["seed", "name", "at"])
    op.create_table(
        "posted_messages",
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("chat", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("turn", sa.String(), nullable=False),
        sa.Column("at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("account", "chat", "message"),
    )
