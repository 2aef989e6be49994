"""The OAuth tokens of MCP servers."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "oauth_records",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("person", sa.String(), nullable=True),
        sa.Column("server", sa.String(), nullable=False),
        sa.Column("endpoint", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=True),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_oauth_records_person", "oauth_records", ["person"])
    op.create_index("ix_oauth_records_state", "oauth_records", ["state"])
