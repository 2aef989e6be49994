"""Whether a seed has been told to leave a thread."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("conversations", sa.Column("has_left", sa.Boolean(), nullable=False, server_default=sa.false()))
