"""What a card finds identical calls by."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_index("calls_by_tool", "calls", ["tool", "started_at"])
