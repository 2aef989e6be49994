"""What a turn's trace is found by, and what went into its prompt."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("audit", sa.Column("about", sa.String(), nullable=True))
    op.create_index("ix_audit_about", "audit", ["about"])
    op.add_column("turns", sa.Column("context", sa.Text(), nullable=True))
    op.create_index("turns_by_time", "turns", ["created_at", "id"])
