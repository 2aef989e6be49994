"""A passage's page, sheet or slide, and what is known of a document without opening it."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("passages", sa.Column("place", sa.String(), nullable=False, server_default=""))
    op.add_column("documents", sa.Column("stamp", sa.String(), nullable=False, server_default=""))
    op.add_column("documents", sa.Column("problem", sa.Text(), nullable=False, server_default=""))
