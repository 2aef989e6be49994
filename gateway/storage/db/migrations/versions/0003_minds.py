"""Moods, rapports, imprints and adaptations."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "moods",
        sa.Column("conversation", sa.String(), primary_key=True),
        sa.Column("seed", sa.String(), primary_key=True),
        sa.Column("valence", sa.Float(), nullable=False),
        sa.Column("arousal", sa.Float(), nullable=False),
        sa.Column("dominance", sa.Float(), nullable=False),
        sa.Column("ticks", sa.Integer(), nullable=False),
        sa.Column("manner", sa.String()),
        sa.Column("decayed_at", sa.Float(), nullable=False),
    )
    op.create_table(
        "rapports",
        sa.Column("conversation", sa.String(), primary_key=True),
        sa.Column("person", sa.String(), primary_key=True),
        sa.Column("trend", sa.Text(), nullable=False),
        sa.Column("skill", sa.String()),
        sa.Column("complexity", sa.String()),
        sa.Column("updated_at", sa.Float(), nullable=False),
    )
    op.create_table(
        "imprints",
        sa.Column("conversation", sa.String(), primary_key=True),
        sa.Column("person", sa.String(), primary_key=True),
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("value", sa.String(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
    )
    op.create_table(
        "adaptations",
        sa.Column("call", sa.String(), primary_key=True),
        sa.Column("conversation", sa.String(), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("trait", sa.String(), nullable=False),
        sa.Column("delta", sa.Float(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
    )
    op.create_index("ix_adaptations_conversation", "adaptations", ["conversation"])
