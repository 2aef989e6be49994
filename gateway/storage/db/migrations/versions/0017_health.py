"""What processes report about their parts, why a schedule was held back, and a quick way to those that fail."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "health_reports",
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("process", sa.String(), nullable=False),
        sa.Column("level", sa.String(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("fix", sa.Text(), nullable=False),
        sa.Column("since", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "name", "process"),
    )
    op.add_column("schedules", sa.Column("held_for", sa.String(), nullable=True))
    op.create_index("ix_schedules_failures", "schedules", ["failures"])
